#pragma once

#include "models/common/counters.h"
#include "models/common/fault.h"
#include "models/gpu/sm/chip_context.h"
#include "models/memory/dram/dram_stats.h"
#include "models/memory/hbm_config.h"
#include "models/memory/hbm_probes.h"

namespace tvp::gpu {

struct GpuBoard {
  const GpuConfig& gpu;
  const HbmConfig& dram;
  std::uint64_t clock;
  HostLink link;
  double launch_latency;
};

struct GpuRunOptions {
  std::vector<std::uint64_t> read_slots = {};  // the buffers that the host reads at the end
  Cycles max_cycles = kNever;
  HbmProbes probes = {};
  std::span<const PlannedFault> faults = {};
  std::uint64_t fault_seed = 0;
  std::vector<GpuObserver*> observers = {};
  std::function<void(double share, const std::string& kernel)> on_progress = nullptr;
};

struct GpuResult {
  Cycles cycles = 0;
  std::deque<KernelCounters> launches;  // that have started
  Counters counters;  // the units, and DRAM's traffic with a layer for each launch
  EccCounts ecc;
  std::optional<DramStats> dram;
  std::optional<Fault> fault;
  std::vector<SharedBytes> read;  // none after a fault
};

// SystemC elaborates once, so this can be called once in a process. Throws InputError if there are
// too many faults.
GpuResult simulate_gpu(const GpuBoard& board, const GpuJob& job, const GpuRunOptions& options);

// "byte 64 of 'x'", or "shared memory address 0x40 of SM 3".
std::string describe_gpu_address(std::uint64_t address, const GpuJob& job);

inline constexpr auto kArrayNames =
    std::to_array<std::string_view>({"hbm", "l2", "registers", "shared", "l1"});
inline constexpr auto kPipeNames =
    std::to_array<std::string_view>({"fp32", "integer", "fp64", "special", "tensor", "load_store"});

}  // namespace tvp::gpu
