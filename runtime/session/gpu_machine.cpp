#include "models/gpu/chip/gpu.h"
#include "runtime/session/machine.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// Only matrices of bytes are stored transposed.
SharedBytes transposed_bytes(const Tensor& matrix) {
  const std::int64_t rows = matrix.shape[0], cols = matrix.shape[1];
  Buffer bytes(matrix.bytes.size());
  for (std::int64_t i = 0; i < rows * cols; ++i)
    bytes.data()[i % cols * rows + i / cols] = matrix.bytes.data()[i];
  return SharedBytes::adopt(std::move(bytes));
}

gpu::GpuJob job_with_inputs(const GpuCode& code, const NamedTensors& inputs) {
  gpu::GpuJob job = code.job;
  for (const GpuTensor& tensor : code.tensors) {
    const auto given = inputs.find(tensor.name);
    if (given == inputs.end()) continue;
    const Tensor stored = given->second.converted(tensor.type);
    std::ranges::find(job.buffers, tensor.slot, &gpu::DeviceBuffer::slot)->initial =
        tensor.is_transposed ? transposed_bytes(stored) : stored.bytes;
  }
  return job;
}

gpu::GpuBoard board_of(const Platform& platform) {
  const ChipConfig& chip = platform.chip;
  return {platform.gpu,
          chip.hbm,
          chip.clock,
          {static_cast<double>(chip.host.bandwidth), chip.host.latency},
          chip.launch_latency};
}

class GpuMachine : public Machine {
 public:
  GpuMachine(std::shared_ptr<const Platform> platform, const HbmProbes& probes)
      : platform_(std::move(platform)), gpu_(gpu::make_gpu(board_of(*platform_), probes)) {
    simulator.run_for(sc_core::SC_ZERO_TIME);
  }

  void run(const Launch& launch, Result& result) override {
    const GpuCode& code = launch.executable->gpu.value();
    const gpu::GpuJob job = job_with_inputs(code, launch.options.inputs);
    for (const gpu::DeviceBuffer& buffer : job.buffers)
      require(!is_taken(buffer.slot), "with the session's device tensors, it has over {} buffers",
              gpu::kSlots - gpu::kFirstBufferSlot);
    gpu::GpuRunOptions options = {.lasting_buffers = tensors_,
                                  .free_bytes = launch.free_hbm_bytes,
                                  .max_cycles = launch.options.max_cycles,
                                  .faults = launch.options.faults,
                                  .fault_seed = launch.options.fault_seed,
                                  .observers = launch.options.gpu_observers,
                                  .on_progress = launch.options.on_progress};
    for (const GpuTensor& tensor : code.tensors) {
      if (tensor.is_output) options.read_slots.push_back(tensor.slot);
    }
    obstacle_ = "an earlier launch has ended in an error";
    gpu_->start(job, options);
    simulator.run();
    take(gpu_->finish(), result);
    obstacle_ = result.fault ? "the GPU has stopped: " + result.fault->message : "";
  }

  std::string obstacle() const override { return obstacle_; }
  Cycles now() const override { return gpu_->now(); }

  // Jobs take slots from the first on, so device tensors take them from the last.
  std::uint64_t map(int /*chip*/, std::uint64_t offset, std::uint64_t bytes) override {
    require(bytes <= gpu::slot_address(1) / 2, "a device tensor may take {}",
            format_bytes(gpu::slot_address(1) / 2));
    std::uint64_t slot = gpu::kSlots - 1;
    while (is_taken(slot)) --slot;
    require(slot >= gpu::kFirstBufferSlot, "a GPU may have {} device tensors", tensors_.size());
    tensors_.push_back(
        {.name = "a device tensor", .slot = slot, .bytes = bytes, .physical = offset});
    return gpu::slot_address(slot);
  }
  void unmap(int /*chip*/, std::uint64_t offset) override {
    tensors_.erase(std::ranges::find(tensors_, offset, &gpu::DeviceBuffer::physical));
  }

  void write(int /*chip*/, std::uint64_t offset, const SharedBytes& bytes) override {
    gpu_->write(offset, bytes);
  }
  void read(int /*chip*/, std::uint64_t offset, std::span<std::byte> out) override {
    const std::optional<Fault> fault = gpu_->read(offset, out);
    if (fault) throw InputError("a device tensor cannot be read: {}", fault->message);
  }

 private:
  bool is_taken(std::uint64_t slot) const {
    return std::ranges::find(tensors_, slot, &gpu::DeviceBuffer::slot) != tensors_.end();
  }

  void take(gpu::GpuResult run, Result& result) const {
    result.cycles = run.cycles;
    result.kernels = std::move(run.launches);
    result.counters = std::move(run.counters);
    result.ecc = std::move(run.ecc);
    result.dram = std::move(run.dram);
    result.fault = std::move(run.fault);
    if (!result.fault && simulator.is_interrupted()) result.fault = interruption_after(run.cycles);
    for (std::size_t i = 0; !result.fault && i < run.read.size(); ++i) {
      const ProgramTensor& output = result.executable->program.outputs[i];
      result.outputs.push_back(
          {output.stored, output.shape, run.read[i].slice(0, output.stored_bytes())});
    }
  }

  std::shared_ptr<const Platform> platform_;
  std::unique_ptr<gpu::Gpu> gpu_;
  std::vector<gpu::DeviceBuffer> tensors_;
  std::string obstacle_;
};

}  // namespace

std::unique_ptr<Machine> make_gpu_machine(std::shared_ptr<const Platform> platform,
                                          const SessionOptions& options) {
  return std::make_unique<GpuMachine>(std::move(platform), options.probes);
}

}  // namespace tvp
