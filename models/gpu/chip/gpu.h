#pragma once

#include "models/common/counters.h"
#include "models/common/fault.h"
#include "models/gpu/sm/chip_context.h"
#include "models/memory/dram/dram_stats.h"
#include "models/memory/dram/hbm_config.h"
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
  // Buffers that outlast the job. They lie in DRAM from `free_bytes` on, and the job has the rest.
  std::span<const DeviceBuffer> lasting_buffers = {};
  std::uint64_t free_bytes = 0;
  Cycles max_cycles = kNever;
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

// A GPU with its DRAM. It runs one job after another, until one of them faults.
class Gpu {
 public:
  virtual ~Gpu() = default;

  // Loads the job and starts it. The GPU pauses SystemC when the job has ended or faulted. Both
  // arguments must last until finish().
  virtual void start(const GpuJob& job, const GpuRunOptions& options) = 0;
  // The result's cycles count from start(). Throws InputError if there were too many faults.
  virtual GpuResult finish() = 0;

  // For the host, between jobs.
  virtual void write(std::uint64_t physical, const SharedBytes& bytes) = 0;
  // Returns the fault if the bytes hold an uncorrectable error.
  virtual std::optional<Fault> read(std::uint64_t physical, std::span<std::byte> out) = 0;
  virtual Cycles now() const = 0;
};

// What `board` refers to must outlive the GPU.
std::unique_ptr<Gpu> make_gpu(const GpuBoard& board, const HbmProbes& probes);

// "byte 64 of 'x'", or "shared memory address 0x40 of SM 3".
std::string describe_gpu_address(std::uint64_t address, const GpuJob& job);

inline constexpr auto kArrayNames =
    std::to_array<std::string_view>({"hbm", "l2", "registers", "shared", "l1"});
inline constexpr auto kPipeNames =
    std::to_array<std::string_view>({"fp32", "integer", "fp64", "special", "tensor", "load_store"});

}  // namespace tvp::gpu
