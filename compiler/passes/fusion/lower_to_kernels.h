#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/passes/module.h"

namespace tvp {

struct LoweredGraph {
  KernelProgram program;
  // Of the graph's inputs, its outputs and their lengths.
  std::unordered_map<const Node*, int> array_of;
};

// From the tensor IR, after its passes, to the kernel IR. A collective or a lookup stands just
// before the first kernel that needs its result; a back end may start it sooner.
LoweredGraph lower_to_kernels(const Module& module);

}  // namespace tvp
