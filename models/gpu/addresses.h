#pragma once

#include <string>

#include "support/bytes.h"

// Virtual addresses have 49 bits. Each buffer starts a slot of its own, so that an access past its
// end meets no other.
namespace tvp::gpu {

inline constexpr int kSlotBits = 38;
inline constexpr std::uint64_t kSlots = std::uint64_t{1} << (49 - kSlotBits);

// The first four are the windows through which generic addresses reach the other spaces.
inline constexpr std::uint64_t kSharedSlot = 1, kLocalSlot = 2, kConstSlot = 3, kParamSlot = 4;
inline constexpr std::uint64_t kLocalPoolSlot = 5, kGridWorkspaceSlot = 6, kFirstBufferSlot = 8;

constexpr std::uint64_t slot_address(std::uint64_t slot) { return slot << kSlotBits; }
constexpr std::uint64_t offset_in_slot(std::uint64_t address) {
  return address & (slot_address(1) - 1);
}

struct DeviceBuffer {
  std::string name;
  std::uint64_t slot = 0;
  std::uint64_t bytes = 0;
  SharedBytes initial = {};  // zeros follow it
  bool is_managed = false;
  bool is_prefetched = false;
  std::uint64_t physical = 0;  // unless it is managed
};

}  // namespace tvp::gpu
