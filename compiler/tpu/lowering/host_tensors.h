#pragma once

#include "compiler/passes/fusion/lower_to_kernels.h"
#include "compiler/program/program.h"
#include "compiler/tpu/memory/memory_plan.h"

// What the host needs to know of a compiled graph's arrays.
namespace tvp {

// Fills in the program's inputs and outputs.
void list_host_tensors(const Module& module, const LoweredGraph& lowered, const MemoryPlan& plan,
                       Program& program);

// Fills in its HBM image. `only_live` leaves out what a timing-only run does not read.
void pack_constants(const std::vector<Array>& arrays, const MemoryPlan& plan, bool only_live,
                    Program& program);

}  // namespace tvp
