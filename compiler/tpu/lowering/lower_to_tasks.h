#pragma once

#include "compiler/ir/task/task.h"
#include "compiler/program/sharing.h"
#include "compiler/tpu/collectives/slice.h"
#include "compiler/tpu/memory/memory_plan.h"

namespace tvp {

struct TaskOptions {
  const Slice* slice = nullptr;
  std::uint64_t reserved_hbm_bytes = 0;
  std::vector<std::uint32_t> layers;  // of each kernel
};

struct LoweredKernels {
  task::TaskProgram tasks;
  MemoryPlan plan;
  Sharing sharing;
};

// From the kernel IR to the task IR: places the arrays, tiles the kernels, and writes a task for
// each. It adds the collectives' scratch arrays to `program`. Throws InputError if that does not
// fit the chip.
LoweredKernels lower_to_tasks(KernelProgram& program, const Target& target,
                              const TaskOptions& options);

}  // namespace tvp
