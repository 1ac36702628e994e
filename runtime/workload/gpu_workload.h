#pragma once

#include "models/gpu/launch.h"
#include "runtime/workload/workload.h"

namespace tvp {

// A buffer as its user sees it.
struct GpuTensor {
  std::string name;
  ElementType type;
  Shape shape;
  std::uint64_t slot = 0;
  bool is_output = false;
  bool is_transposed = false;  // in memory
};

struct GpuWorkload {
  gpu::GpuJob job;
  std::vector<GpuTensor> tensors;
  std::vector<std::string> notes;
  std::string precision;  // of a `gemm:`, as are the next two
  Shape product;
  double peak_flops = 0;
  std::string ptx;  // that we wrote
  double compile_seconds = 0;
};

// Each throws InputError. docs/gpus.md has the job's format.
GpuWorkload read_kernel_job(const WorkloadOptions& options, const Platform& platform);
GpuWorkload prepare_gpu_gemm(const Shape& sizes, const WorkloadOptions& options,
                             const Platform& platform);
GpuWorkload prepare_gpu_workload(const WorkloadOptions& options, const Platform& platform);

}  // namespace tvp
