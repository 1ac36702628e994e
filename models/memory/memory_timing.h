#pragma once

#include <cstdint>
#include <functional>

#include "models/common/access_pattern.h"

namespace tvp {

// Decides when an access finishes, given what the memory is already committed to.
class MemoryTiming {
 public:
  virtual ~MemoryTiming() = default;

  // Books the resources that the access needs, and returns the cycle of its last byte. If later
  // accesses can change that, it returns kNever, and calls on_finish before that cycle.
  virtual Cycles book(bool write, std::uint64_t address, const AccessPattern& pattern,
                      Cycles now) = 0;
  // Of a small access to an idle memory.
  virtual Cycles latency() const = 0;

  std::function<void(const AccessPattern& booked, Cycles finish)> on_finish;
};

}  // namespace tvp
