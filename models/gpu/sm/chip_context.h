#pragma once

#include "models/gpu/memory/unified_memory.h"
#include "models/gpu/sm/gpu_observer.h"
#include "models/gpu/sm/watchdog.h"

namespace tvp::gpu {

// What all SMs share during one launch.
struct RunningLaunch {
  RunningLaunch(const Launch& launch, std::uint32_t number, KernelCounters& counters);

  const Launch& launch;
  const Kernel& kernel;
  std::uint32_t number;
  KernelCounters& counters;
  std::vector<Lanes> constants;
  Watchdog watchdog;
  std::uint64_t blocks_left = volume(launch.grid), blocks_done = 0;
  Cycles last_work = 0;  // the latest exit, or store
};

// What all SMs share for good.
struct ChipContext {
  const GpuConfig& config;
  const Clock& clock;
  L2Cache& l2;
  UnifiedMemory& unified;
  const DramPort& dram;
  std::uint64_t dram_queue;
  std::vector<const DeviceBuffer*> buffers;  // by slot
  Tags l2_tlb;
  EccLog& ecc_log;
  std::function<void(Cycles)> wake;  // something may happen at this cycle
  std::vector<GpuObserver*> observers;
};

}  // namespace tvp::gpu
