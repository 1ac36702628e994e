#include "tests/protocol/phase_checker.h"

#include <gtest/gtest.h>

#include "models/common/bulk_protocol.h"

namespace tvp {
namespace {

using enum PhaseRule;
using tlm::BEGIN_REQ;
using tlm::BEGIN_RESP;
using tlm::END_REQ;
using tlm::END_RESP;

struct Step {
  std::size_t payload;
  tlm::tlm_phase_enum phase;
  int nanoseconds = 0;
  bool wrong_direction = false;
  bool sets_status = true;
};

std::set<PhaseRule> broken_by(const std::vector<Step>& steps, bool holds_references = true) {
  PayloadPool pool;
  Transfer transfer;
  const std::array payloads = {&pool.take(tlm::TLM_READ_COMMAND, transfer),
                               &pool.take(tlm::TLM_READ_COMMAND, transfer)};
  if (!holds_references) payloads[0]->release();
  PhaseChecker checker;
  for (const Step& step : steps) {
    Payload& payload = *payloads.at(step.payload);
    if (step.phase == BEGIN_RESP && step.sets_status)
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
    const bool from_initiator = step.phase == BEGIN_REQ || step.phase == END_RESP;
    checker.see(payload, step.phase, from_initiator != step.wrong_direction,
                sc_core::sc_time(step.nanoseconds, sc_core::SC_NS));
  }
  return checker.broken();
}

TEST(PhaseChecker, IsSilentOnOverlappingTransactionsAnsweredOutOfOrder) {
  EXPECT_TRUE(broken_by({{0, BEGIN_REQ},
                         {0, END_REQ, 2},
                         {1, BEGIN_REQ, 2},
                         {1, BEGIN_RESP, 3},
                         {1, END_RESP, 5},
                         {0, BEGIN_RESP, 5},
                         {0, END_RESP, 5}})
                  .empty());
}

TEST(PhaseChecker, NamesEachPlantedFault) {
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}, {0, END_RESP}}), std::set{kOrder});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}, {0, END_REQ, 0, true}}), std::set{kDirection});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}, {1, BEGIN_REQ}}), std::set{kRequestExclusion});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}, {0, END_REQ, 2}, {1, BEGIN_REQ, 1}}),
            std::set{kRequestExclusion});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}, {0, BEGIN_RESP}, {1, BEGIN_REQ}, {1, BEGIN_RESP}}),
            std::set{kResponseExclusion});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ, 2}, {0, END_REQ, 1}}), std::set{kTime});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}, {0, BEGIN_RESP, 0, false, false}}),
            std::set{kResponseStatus});
  EXPECT_EQ(broken_by({{0, BEGIN_REQ}}, false), std::set{kMemoryManager});
}

}  // namespace
}  // namespace tvp
