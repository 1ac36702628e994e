#pragma once

#include <functional>
#include <vector>

#include "models/common/base_protocol.h"
#include "models/isa/registers.h"

namespace tvp {

// Applies the access rules to a table of 64-bit registers. One without `read` or `write` refuses
// it.
class RegisterFile {
 public:
  struct Entry {
    isa::Register where;
    // Has no side effects, so that debug reads can use it too.
    std::function<std::uint64_t(std::uint64_t index)> read = nullptr;
    // May wait. Returns false to refuse the value.
    std::function<bool(std::uint64_t index, std::uint64_t value, sc_core::sc_time& delay)> write =
        nullptr;
    // The value changes with time, so a read first lets the kernel catch up.
    bool is_volatile = false;
  };

  explicit RegisterFile(std::vector<Entry> entries) : entries_(std::move(entries)) {}

  void b_transport(Payload& payload, sc_core::sc_time& delay) const;
  unsigned transport_dbg(Payload& payload) const;

 private:
  const Entry* find(std::uint64_t address, std::uint64_t& index) const;
  tlm::tlm_response_status access(const Payload& payload, sc_core::sc_time& delay) const;

  std::vector<Entry> entries_;
};

}  // namespace tvp
