#pragma once

#include "models/common/events.h"
#include "models/gpu/ptx/instruction.h"

namespace tvp::gpu {

// What a scheduler's cycles go to: the reason why its soonest warp cannot issue, or issuing.
// clang-format off
enum class Stall : std::uint8_t {
  kDependency, kPipe, kShared, kMemory, kPageFault, kBarrier, kFetch, kIdle, kIssuing, kCount
};
// clang-format on

inline constexpr auto kStallNames =
    std::to_array<std::string_view>({"dependency", "pipe", "shared", "memory", "page_fault",
                                     "barrier", "fetch", "idle", "issuing"});

struct HitCount {
  std::uint64_t hits = 0, misses = 0;
};

// Of one launch, summed over the SMs.
struct KernelCounters {
  Cycles begin = 0, end = 0;
  std::uint64_t warp_instructions = 0, thread_instructions = 0, machine_instructions = 0;
  std::uint64_t lane_operations = 0, lane_macs = 0, tensor_macs = 0;
  std::uint64_t branches = 0, divergent_branches = 0;
  std::uint64_t warp_cycles = 0;  // in which a warp was resident
  Tally<Stall> stalls;
  Tally<Pipe> pipe_ticks;
  std::uint64_t shared_accesses = 0, bank_conflicts = 0, shared_bytes = 0;
  std::uint64_t global_accesses = 0, sectors = 0;
  HitCount l1, l2, constant, instruction, tlb;  // the first three count sectors
  std::uint64_t page_faults = 0, migrated_bytes = 0, evicted_bytes = 0;
};

}  // namespace tvp::gpu
