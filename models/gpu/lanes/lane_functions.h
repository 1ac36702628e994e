#pragma once

#include <vector>

#include "models/gpu/lanes/operation.h"
#include "models/gpu/lanes/rows.h"

namespace tvp::gpu {

// An operation on a warp's registers. A wide operand is its low row, then its high one.
struct LaneWork {
  std::vector<Row> writes, reads;
  Operation operation;
};

using LaneFunction = void (*)(const LaneWork& work, std::size_t sources, const Registers& registers,
                              Mask lanes);

// Lane by lane, for any operation. `sources` counts the rows of `reads` that it takes.
void evaluate_lanes(const LaneWork& work, std::size_t sources, const Registers& registers,
                    Mask lanes);

// The loops over 32 lanes, for this processor's SIMD.
struct SimdLanes {
  // Gives the same bits as evaluate_lanes(), and is that for the rarer operations.
  LaneFunction (*choose)(const Operation& operation, std::size_t results, std::size_t sources);
  Mask (*lanes_that_hold)(const Lanes& predicate);
  void (*copy)(const Lanes& from, Lanes& to, Mask lanes);
  // The lanes whose value, shifted right, is `wanted`.
  Mask (*lanes_with)(const std::uint64_t* values, int shift, std::uint64_t wanted);
};

const SimdLanes& simd_lanes();

}  // namespace tvp::gpu
