#include "runtime/workload/gpu_simulation.h"
#include "tools/validate/measurement.h"

namespace tvp {

// DeepBench pads the sizes to multiples of 8 for the tensor cores.
Simulated time_gpu_gemm(Shape sizes, const std::string& type, bool is_deepbench,
                        const Platform& platform) {
  WorkloadOptions options;
  options.precision = type == "f32" ? "fp32" : type;
  for (std::int64_t& size : sizes) size = round_up(size, is_deepbench && type != "f32" ? 8 : 1);
  const GpuWorkload workload = prepare_gpu_gemm(sizes, options, platform);
  const gpu::GpuResult result = simulate_on_gpu(platform, workload, {});
  if (result.fault) throw std::runtime_error(result.fault->message);
  return {static_cast<double>(result.cycles) / static_cast<double>(platform.chip.clock),
          std::max(2 * static_cast<double>(element_count(sizes)) / workload.peak_flops,
                   static_cast<double>(workload.job.placed_bytes) /
                       static_cast<double>(platform.chip.hbm.bandwidth()))};
}

}  // namespace tvp
