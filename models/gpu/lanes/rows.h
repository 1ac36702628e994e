#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace tvp::gpu {

inline constexpr int kWarpSize = 32;

using Mask = std::uint32_t;
inline constexpr Mask kAllLanes = 0xFFFFFFFF;

// One 32-bit register of a warp. A 64-bit value takes two, and a predicate one, with 0 or 1.
struct alignas(64) Lanes : std::array<std::uint32_t, kWarpSize> {};

// The number of a warp's own register, or with kConstantRow, of one of its kernel's constants.
using Row = std::uint32_t;
inline constexpr Row kConstantRow = 0x80000000;

constexpr bool is_constant(Row row) { return row >= kConstantRow; }

struct Registers {
  std::array<Lanes*, 2> banks;

  Lanes& operator[](Row row) const { return banks[row >> 31][row & ~kConstantRow]; }
};

constexpr Mask lane_bit(int lane) { return Mask{1} << lane; }

template <class Visit>
void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

}  // namespace tvp::gpu
