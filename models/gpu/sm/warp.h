#pragma once

#include "models/gpu/memory/due.h"
#include "models/gpu/ptx/kernel_counters.h"
#include "models/gpu/sm/launch.h"
#include "models/gpu/sm/paths.h"

namespace tvp::gpu {

// A cycle with the reason for waiting until then, so that the later of two brings its reason along.
using Stamp = std::uint64_t;
inline constexpr Cycles kUnknownCycle = Cycles{1} << 60;

constexpr Stamp stamp(Cycles cycle, Stall reason) {
  return cycle << 3 | static_cast<Stamp>(reason);
}
constexpr Cycles cycle_of(Stamp time) { return time >> 3; }
constexpr Stall reason_of(Stamp time) { return static_cast<Stall>(time & 7); }

struct PipeState {
  Ticks free = 0;
  Cycles opens = 0;  // for the next instruction
  Ticks busy = 0;

  // Returns when the work starts.
  Cycles book(Cycles now, Ticks ticks) {
    const Ticks start = std::max(free, now * kTicksPerCycle);
    free = start + ticks;
    opens = free / kTicksPerCycle;
    busy += ticks;
    return start / kTicksPerCycle;
  }
};

struct Barrier {
  std::uint32_t warps = 0, wanted = 0;  // 0: all that still run
  std::uint32_t votes = 0, voters = 0;
};

struct Warp;

struct ThreadBlock {
  static constexpr std::uint32_t kBarriers = 16;

  std::uint64_t number = 0;
  std::span<Warp> warps;
  std::uint32_t running = 0;
  std::byte* shared = nullptr;
  Cycles begin = 0;
  std::array<Barrier, kBarriers> barriers = {};
};

// Brent's search for a repeated state.
struct LoopFinder {
  std::uint64_t saved = 0, steps = 0;
  bool has_looped = false, has_issued = false;
};

struct Warp {
  Stamp ready = 0;
  const PipeState* pipe = nullptr;
  const Instruction* next = nullptr;  // null while it cannot run
  Stamp hold = 0;                     // whatever its operands
  Registers registers = {};
  std::vector<Stamp> written;  // when each row has its value
  Paths paths;
  std::uint32_t code_line = 0;

  ThreadBlock* block = nullptr;
  std::uint32_t slot = 0, scheduler = 0, first_thread = 0;
  std::uint64_t life = 0;  // tells a late answer that the warp has gone
  std::uint32_t barrier = 0, barrier_threads = 0;
  bool has_arrived = false;
  int polls = 0;  // in this turn of a loop
  std::array<std::uint64_t, 4> recent_polls = {};
  Cycles stores_done = 0;
  std::vector<Due> copy_groups;  // the last is still open
  LoopFinder loops;
};

// Thrown from inside an instruction. The SM adds the thread and the place.
struct LaneFault {
  int lane;
  std::string message;
};

}  // namespace tvp::gpu
