#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <set>
#include <vector>

#include "models/common/base_protocol.h"

namespace tvp {

enum class TargetRule : std::uint8_t {
  kResponseStatus,
  kOwnership,
  kBounds,
  kByteEnables,
  kStreamingWidth,
  kTime,
  kDebug,
  kDmi,
};

// An access that the target must accept, as a read, a write or both.
struct Probe {
  std::uint64_t address;
  std::vector<unsigned char> data;  // to write
  bool reads = true;
  bool writes = true;
  std::uint64_t end = 0x1000;  // the first address past the target
};

// Tries a loosely timed target against the base protocol's rules (IEEE 1666-2011, clauses 11 and
// 14).
class TargetAudit : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<TargetAudit, kBusWidth> socket{"socket"};

  TargetAudit(const sc_core::sc_module_name& name, Probe probe)
      : sc_module(name), probe_(std::move(probe)) {}

  // From a thread. Returns the rules that the target breaks.
  std::set<TargetRule> run();

 private:
  using Bytes = std::vector<unsigned char>;
  struct Access {
    tlm::tlm_command command;
    std::uint64_t address;
    Bytes data;
    Bytes enables = {};
    unsigned width = 0;  // 0: the whole length
  };

  void expect(bool holds, TargetRule rule) {
    if (!holds) broken_.insert(rule);
  }
  tlm::tlm_response_status send(Access& access);
  Bytes read();
  void check_bounds(tlm::tlm_command command);
  void check_byte_enables(tlm::tlm_command command);
  void check_streaming(tlm::tlm_command command);
  void check_debug();
  void check_dmi();

  Probe probe_;
  bool hinted_dmi_ = false;
  std::set<TargetRule> broken_;
};

}  // namespace tvp
