#pragma once

#include "compiler/tpu/memory/memory_plan.h"
#include "compiler/tpu/tasks/command_stream.h"

namespace tvp {

// The engines that move one kernel's tiles.
struct DmaEngines {
  Queues prefetches, loads, stores;
};

// For each kernel. An engine takes its commands in order. So where a product and a kernel for the
// VPU alone could run side by side, the later one takes engines that the earlier one leaves idle.
std::vector<DmaEngines> assign_dma_engines(const KernelProgram& program, const MemoryPlan& plan,
                                           const CommandStream& stream);

}  // namespace tvp
