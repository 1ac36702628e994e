#pragma once

#include "models/gpu/sm/warp.h"

namespace tvp::gpu {

// One instruction's visit to memory.
struct Access {
  enum class Does : std::uint8_t { kLoad, kStore, kAtomic };

  Access(const Instruction& instruction, Does does, Lanes* words)
      : instruction(instruction),
        does(does),
        bytes(instruction.bytes),
        checked(bytes),
        words(words) {}

  const Instruction& instruction;
  Does does;
  std::uint32_t bytes;    // of each lane
  std::uint32_t checked;  // of those, that must lie inside the memory
  Lanes* words;           // what is stored, and then what was loaded
  std::array<std::uint64_t, kWarpSize> addresses;
  bool has_changed_memory = false;
  bool looks_for_change = false;
  bool is_in_shared = false;  // whose atomics keep the subnormals that the L2's flush

  // Between these lanes' words and the memory at base + (address & mask).
  void move(Mask lanes, std::byte* base, std::uint64_t mask);
};

// How many passes the banks of shared memory need.
std::uint32_t bank_passes(const SharedConfig& config, const Access& access, Mask lanes);
// The most lanes that meet in one bank, or word, and so must take turns in an atomic.
std::uint32_t most_in_one_bank(const Access& access, Mask lanes, std::uint64_t banks);

}  // namespace tvp::gpu
