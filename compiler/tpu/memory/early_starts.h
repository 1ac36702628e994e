#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// Lookups and collectives have units of their own. So each starts as soon as its operands exist,
// and runs beside the kernels up to its own position.
struct Starts {
  // For each kernel, the position that it starts after; -1 is the program's start.
  std::vector<int> after;
  // All positions, in the order in which their kernels start.
  std::vector<int> order;
};

Starts plan_starts(const KernelProgram& program);

}  // namespace tvp
