#include "runtime/session/faults.h"

#include "models/gpu/chip/gpu.h"
#include "platforms/fault_file.h"
#include "support/input_error.h"

namespace tvp {
namespace {

FaultTargets targets_on_gpu(const Platform& platform, const GpuCode& code) {
  const gpu::GpuConfig& config = platform.gpu;
  const auto memories = [&platform, &config, &code](std::uint64_t sm) {
    const std::array sizes = {platform.chip.hbm.size(), config.l2.size, code.job.register_bytes(),
                              config.shared.sizes.back(), config.l1.size};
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
      memories, "sm", config.sms, platform.chip.clock, {}, code.job.placed_bytes};
  for (const GpuTensor& tensor : code.tensors) {
    const gpu::DeviceBuffer& buffer =
        *std::ranges::find(code.job.buffers, tensor.slot, &gpu::DeviceBuffer::slot);
    const std::int64_t count = element_count(tensor.shape);
    if (buffer.is_managed || count == 0) continue;
    targets.tensors.push_back(
        {tensor.name, count, tensor.type, buffer.physical,
         tensor.is_transposed ? Shape{tensor.shape[1], tensor.shape[0]} : Shape{count},
         tensor.is_transposed ? Shape{1, tensor.shape[1]} : Shape{1}});
  }
  return targets;
}

}  // namespace

std::vector<PlannedFault> read_faults(const std::string& file, const Platform& platform,
                                      const Executable& executable) {
  if (executable.gpu) return read_fault_file(file, targets_on_gpu(platform, *executable.gpu));
  require(executable.program.stages.empty(),
          "a topology is a program for each layer, so it takes no --faults, --dump or --gdb");
  return read_fault_file(file, platform.chip, executable.program);
}

}  // namespace tvp
