// The audit itself: it is silent on a sound target, and names each planted fault.

#include "tests/protocol/target_audit.h"

#include <gtest/gtest.h>
#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <optional>

#include "support/arithmetic.h"
#include "tests/run_thread.h"

namespace tvp {
namespace {

using enum TargetRule;

class FaultyMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<FaultyMemory, kBusWidth> socket{"socket"};

  FaultyMemory(const sc_core::sc_module_name& name, std::optional<TargetRule> fault)
      : sc_module(name), fault_(fault) {
    socket.register_b_transport(this, &FaultyMemory::b_transport);
    socket.register_transport_dbg(this, &FaultyMemory::transport_dbg);
    socket.register_get_direct_mem_ptr(this, &FaultyMemory::get_direct_mem_ptr);
  }

 private:
  bool copy(const Payload& payload) {
    if (!fits(payload.get_address(), payload.get_data_length(), bytes_.size())) return false;
    unsigned char* at = bytes_.data() + payload.get_address();
    if (payload.is_read()) std::copy_n(at, payload.get_data_length(), payload.get_data_ptr());
    if (payload.is_write()) std::copy_n(payload.get_data_ptr(), payload.get_data_length(), at);
    return true;
  }

  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    tlm::tlm_response_status status = check_plain(payload);
    if (status == tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE && fault_ == kByteEnables)
      status = tlm::TLM_OK_RESPONSE;
    if (status == tlm::TLM_BURST_ERROR_RESPONSE && fault_ == kStreamingWidth)
      status = tlm::TLM_OK_RESPONSE;
    if (status == tlm::TLM_OK_RESPONSE && !copy(payload) && fault_ != kBounds)
      status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
    if (payload.is_read() || payload.is_write() || fault_ != kResponseStatus)
      payload.set_response_status(status);
    if (fault_ == kOwnership) payload.set_data_length(0);
    if (fault_ == kTime) delay = sc_core::SC_ZERO_TIME;
    payload.set_dmi_allowed(true);
  }

  unsigned transport_dbg(Payload& payload) {
    if (!copy(payload)) return 0;
    if (fault_ == kDebug) bytes_.fill(0);  // read to clear
    return payload.get_data_length();
  }

  bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& dmi) {
    dmi.set_dmi_ptr(bytes_.data());
    dmi.set_end_address(bytes_.size() - (fault_ == kDmi ? 0 : 1));
    dmi.allow_read_write();
    return true;
  }

  std::optional<TargetRule> fault_;
  std::array<unsigned char, 0x1000> bytes_{};
};

std::set<TargetRule> audit_with(std::optional<TargetRule> fault) {
  FaultyMemory memory("memory", fault);
  TargetAudit audit("audit", {16, {1, 2, 3, 4, 5, 6, 7, 8}});
  audit.socket.bind(memory.socket);
  std::set<TargetRule> broken;
  run_thread([&] { broken = audit.run(); });
  return broken;
}

TEST(TargetAudit, IsSilentOnASoundTarget) { EXPECT_TRUE(audit_with(std::nullopt).empty()); }

using PlantedFault = testing::TestWithParam<TargetRule>;

TEST_P(PlantedFault, IsTheOneRuleThatTheAuditNames) {
  EXPECT_EQ(audit_with(GetParam()), std::set{GetParam()});
}

INSTANTIATE_TEST_SUITE_P(TargetAudit, PlantedFault,
                         testing::Values(kResponseStatus, kOwnership, kBounds, kByteEnables,
                                         kStreamingWidth, kTime, kDebug, kDmi));

}  // namespace
}  // namespace tvp
