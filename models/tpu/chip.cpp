#include "models/tpu/chip.h"

#include "models/isa/address_map.h"
#include "models/memory/fast_hbm_timing.h"
#include "models/memory/sram_timing.h"

namespace tvp {

Chip::Chip(const sc_core::sc_module_name& name, const ChipConfig& config, bool timing_only,
           ArrayBackend* array_backend)
    : sc_module(name),
      context_(config, timing_only, array_backend),
      bus_("bus", 1),
      crossbar_("crossbar", context_.clock),
      host_("host", context_.clock),
      hbm_("hbm", context_.clock, {.size = config.hbm.size(), .queue = config.hbm.queue},
           std::make_unique<FastHbmTiming>(config.hbm, config.clock, context_.counters)) {
  context_.report_fault = [this](Fault fault) { host_.report(std::move(fault)); };
  bus_.map(isa::kHostRegisters, isa::kRegisterPageSize, host_.registers());
  const auto attach = [this](std::uint64_t base, Memory& memory) {
    bus_.map(base, memory.size(), memory.socket());
    crossbar_.map(base, memory.size(), memory.bulk_socket());
  };
  attach(isa::kHbm, hbm_);
  if (config.cmem.size > 0) {
    cmem_ = std::make_unique<Memory>(
        "cmem", context_.clock, Memory::Options{.size = config.cmem.size},
        std::make_unique<SramTiming>(SramConfig{.read_width = config.cmem.read_width,
                                                .write_width = config.cmem.write_width}));
    attach(isa::kCmem, *cmem_);
  }

  std::vector<SyncFlags*> flags;
  for (std::uint64_t id = 0; id < config.cores; ++id) {
    TensorCore& core = *cores_.emplace_back(
        std::make_unique<TensorCore>(fmt::format("core{}", id).c_str(), context_, id, crossbar_));
    bus_.map(isa::in_core(id, 0), isa::kCoreWindowSize, core.host_socket());
    host_.add_core(core.scalar());
    flags.push_back(&core.flags());
  }
  for (SyncFlags* own : flags) own->connect(flags);
}

std::vector<Fault> Chip::describe_waits() const {
  std::vector<Fault> waits;
  for (const auto& core : cores_) core->describe_waits(waits);
  return waits;
}

}  // namespace tvp
