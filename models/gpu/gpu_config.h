#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/memory/dram/ecc_mode.h"
#include "support/arithmetic.h"

// docs/gpu-platforms.md describes each field. Latencies are in cycles, and widths in bytes a cycle.
namespace tvp::gpu {

// SMs run this far ahead of the kernel, one after another. No answer from the L2 comes sooner.
inline constexpr Cycles kWindow = 128;

enum class Coalescing : std::uint8_t { kInOrder, kLines, kSectors };
enum class CachedLoads : std::uint8_t { kLocal, kReadOnly, kAll };
enum class WarpChoice : std::uint8_t { kGreedy, kRoundRobin };

struct IssueConfig {
  std::uint64_t schedulers = 0, dispatch = 0, interval = 0;
  WarpChoice policy = WarpChoice::kGreedy;
  bool is_partitioned = false, is_static = false, fp64_blocks = false, has_thread_pcs = false;
};

// A figure for each class of instruction.
struct ByClass {
  std::uint64_t fp32 = 0, integer = 0, multiply = 0, fp16 = 0, fp64 = 0, special = 0;
};

struct Limits {
  std::uint64_t warps = 0, blocks = 0, block_threads = 0, grid_x = 0;
};

struct RegisterConfig {
  std::uint64_t count = 0, per_thread = 0, unit = 0, parts = 0;
};

struct TensorConfig {
  std::uint64_t macs = 0, clock = 0, step_macs = 0, block = 0, aligned_bits = 0;
  std::uint64_t fp32_latency = 0, fp16_latency = 0, integer_latency = 0;
};

struct SharedConfig {
  std::vector<std::uint64_t> sizes;  // rising
  std::uint64_t block_size = 0, unit = 0, reserved = 0;
  std::uint64_t banks = 0, bank_bytes = 0, width = 0, latency = 0;
  std::uint64_t atomic_latency = 0, atomic_interval = 0;
  bool multicasts = false;
};

struct CacheConfig {
  std::uint64_t size = 0, width = 0, latency = 0;
};

struct TlbConfig {
  std::uint64_t page = 0, l1_reach = 0, l2_reach = 0, l2_latency = 0, walk_latency = 0;
};

struct UnifiedConfig {
  bool has_faults = false, prefetches = false;
  double fault_latency = 0;  // seconds
  std::uint64_t batch = 0;
};

struct GpuConfig {
  std::uint64_t capability = 0, sms = 0;
  IssueConfig issue;
  ByClass lanes, latency;
  std::uint64_t load_store_lanes = 0, branch_latency = 0, barrier_latency = 0;
  bool fuses = false;
  Limits limits;
  RegisterConfig registers;
  TensorConfig tensor;
  SharedConfig shared;
  Coalescing coalescing = Coalescing::kSectors;
  CacheConfig l1, l2, constant;
  bool l1_holds_shared = false;
  CachedLoads l1_loads = CachedLoads::kAll;
  std::uint64_t instruction_bytes = 0, instruction_l0 = 0, instruction_l1 = 0;
  std::uint64_t l2_slices = 0, atomic_interval = 0, port_width = 0;
  bool compresses = false;
  Ecc ecc = Ecc::kNone;
  TlbConfig tlb;
  UnifiedConfig unified;

  // Beside so much shared memory.
  std::uint64_t l1_bytes(std::uint64_t shared_bytes) const {
    return l1.size - (l1_holds_shared ? std::min(shared_bytes, l1.size) : 0);
  }
  // fp16 multiply-adds of an SM, in a cycle of this clock.
  double tensor_rate(std::uint64_t clock) const {
    return static_cast<double>(tensor.macs) *
           (tensor.clock == 0 ? 1 : static_cast<double>(tensor.clock) / static_cast<double>(clock));
  }
};

}  // namespace tvp::gpu
