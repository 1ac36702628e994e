#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// Marks the kernels and the host's arrays that an index, a trip count or a condition is computed
// from. A timing-only run computes just those, and so takes the same addresses and branches.
void mark_live(KernelProgram& program);

}  // namespace tvp
