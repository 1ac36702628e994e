#pragma once

#include <array>

#include "models/common/register_target.h"
#include "models/tpu/scalar/scalar_core.h"

namespace tvp {

// What a program can ask about its core and chip: who it is, their shape, and their counters.
class CoreRegisters : public RegisterTarget {
 public:
  explicit CoreRegisters(ScalarCore& core) : RegisterTarget("registers", entries(core, units_)) {}

  void add_unit(std::uint64_t queue, const UnitCounters& counters) { units_.at(queue) = &counters; }

 private:
  using Units = std::array<const UnitCounters*, isa::kQueueCount>;

  static RegisterFile::Entries entries(ScalarCore& core, const Units& units);

  Units units_{};
};

}  // namespace tvp
