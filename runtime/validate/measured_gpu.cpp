#include "runtime/session/session.h"
#include "runtime/validate/measurement.h"
#include "runtime/workload/gpu_gemm.h"

namespace tvp {

// DeepBench pads the sizes to multiples of 8 for the tensor cores.
Simulated time_gpu_gemm(Shape sizes, const std::string& type, bool is_deepbench,
                        const Platform& platform) {
  for (std::int64_t& size : sizes) size = round_up(size, is_deepbench && type != "f32" ? 8 : 1);
  Session session(platform);
  const Result result =
      session.run(session.load(build_gpu_gemm(sizes, type == "f32" ? "fp32" : type, platform)));
  if (result.fault) throw std::runtime_error(result.fault->message);
  const GpuCode& code = result.executable->gpu.value();
  return {result.seconds(),
          PeakTimes{2 * static_cast<double>(element_count(sizes)) / code.peak_flops,
                    static_cast<double>(code.job.placed_bytes) /
                        static_cast<double>(platform.chip.hbm.bandwidth())}};
}

}  // namespace tvp
