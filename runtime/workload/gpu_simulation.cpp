#include "runtime/workload/gpu_simulation.h"

#include "platforms/fault_file.h"

namespace tvp {

gpu::GpuResult simulate_on_gpu(const Platform& platform, const GpuWorkload& workload,
                               const gpu::GpuRunOptions& options) {
  const ChipConfig& chip = platform.chip;
  return gpu::simulate_gpu({platform.gpu,
                            chip.hbm,
                            chip.clock,
                            {static_cast<double>(chip.host.bandwidth), chip.host.latency},
                            chip.launch_latency},
                           workload.job, options);
}

std::vector<PlannedFault> read_gpu_faults(const std::string& file, const Platform& platform,
                                          const GpuWorkload& workload) {
  const gpu::GpuConfig& config = platform.gpu;
  const auto memories = [&](std::uint64_t sm) {
    const std::array sizes = {platform.chip.hbm.size(), config.l2.size,
                              workload.job.register_bytes(), config.shared.sizes.back(),
                              config.l1.size};
    std::vector<NamedMemory> all;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const auto array = static_cast<gpu::Array>(i);
      const bool is_of_sm = array > gpu::Array::kL2;
      all.push_back({std::string(gpu::kArrayNames.at(i)), base_of(array, is_of_sm ? sm : 0),
                     sizes[i], i == 0 ? platform.chip.hbm.ecc : config.ecc, is_of_sm});
    }
    return all;
  };
  FaultTargets targets = {
      memories, "sm", config.sms, platform.chip.clock, {}, workload.job.placed_bytes};
  for (const GpuTensor& tensor : workload.tensors) {
    const gpu::DeviceBuffer& buffer =
        *std::ranges::find(workload.job.buffers, tensor.slot, &gpu::DeviceBuffer::slot);
    const std::int64_t count = element_count(tensor.shape);
    if (buffer.is_managed || count == 0) continue;
    targets.tensors.push_back(
        {tensor.name, count, tensor.type, buffer.physical,
         tensor.is_transposed ? Shape{tensor.shape[1], tensor.shape[0]} : Shape{count},
         tensor.is_transposed ? Shape{1, tensor.shape[1]} : Shape{1}});
  }
  return read_fault_file(file, targets);
}

}  // namespace tvp
