#pragma once

#include "models/gpu/gpu.h"
#include "runtime/workload/gpu_workload.h"

namespace tvp {

// Can be called once in a process.
gpu::GpuResult simulate_on_gpu(const Platform& platform, const GpuWorkload& workload,
                               const gpu::GpuRunOptions& options);

// docs/gpus.md has the memories' names. Throws InputError.
std::vector<PlannedFault> read_gpu_faults(const std::string& file, const Platform& platform,
                                          const GpuWorkload& workload);

}  // namespace tvp
