#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "models/common/base_protocol.h"

namespace tvp {

enum class PhaseRule : std::uint8_t {
  kOrder,
  kDirection,
  kRequestExclusion,
  kResponseExclusion,
  kTime,
  kResponseStatus,
  kMemoryManager,
};

// Follows one four-phase hop (IEEE 1666-2011, clause 15.2).
class PhaseChecker {
 public:
  // A call and what it returns are two events. TLM_COMPLETED counts as END_RESP from either side.
  void see(const Payload& payload, const tlm::tlm_phase& phase, bool from_initiator,
           const sc_core::sc_time& time) {
    expect(payload.has_mm() && payload.get_ref_count() > 0, PhaseRule::kMemoryManager);
    expect(from_initiator == (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP),
           PhaseRule::kDirection);
    Event& last = open_[&payload];
    const bool may_skip = last.phase == tlm::BEGIN_REQ && phase == tlm::BEGIN_RESP;
    expect(phase == last.phase + 1 || may_skip, PhaseRule::kOrder);
    expect(time >= last.time, PhaseRule::kTime);
    last = {phase, time};

    if (phase == tlm::BEGIN_REQ) {
      expect(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
             PhaseRule::kResponseStatus);
      expect(request_.begin(payload, time), PhaseRule::kRequestExclusion);
    } else {
      request_.end(payload, time);
    }
    if (phase == tlm::BEGIN_RESP) {
      expect(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE,
             PhaseRule::kResponseStatus);
      expect(response_.begin(payload, time), PhaseRule::kResponseExclusion);
    } else if (phase == tlm::END_RESP) {
      complete(payload, time);
    }
  }

  void complete(const Payload& payload, const sc_core::sc_time& time) {
    request_.end(payload, time);
    response_.end(payload, time);
    completed_ += open_.erase(&payload);
  }

  const std::set<PhaseRule>& broken() const { return broken_; }
  std::size_t completed() const { return completed_; }

 private:
  struct Event {
    unsigned phase = tlm::UNINITIALIZED_PHASE;
    sc_core::sc_time time;
  };

  // The one request, or response, that may be in progress.
  struct Slot {
    bool begin(const Payload& payload, const sc_core::sc_time& time) {
      return std::exchange(holder, &payload) == nullptr && time >= free_at;
    }
    void end(const Payload& payload, const sc_core::sc_time& time) {
      if (holder == &payload) *this = {nullptr, time};
    }

    const Payload* holder = nullptr;
    sc_core::sc_time free_at;
  };

  void expect(bool holds, PhaseRule rule) {
    if (!holds) broken_.insert(rule);
  }

  std::map<const Payload*, Event> open_;
  Slot request_, response_;
  std::size_t completed_ = 0;
  std::set<PhaseRule> broken_;
};

}  // namespace tvp
