#pragma once

#include <array>
#include <string_view>

#include "compiler/program/program.h"
#include "models/fabric/topology.h"
#include "models/tpu/chip_config.h"

namespace tvp {

enum class Collective : std::uint8_t { kAllReduce, kReduceScatter, kAllGather, kAllToAll };
inline constexpr std::array<std::string_view, 4> kCollectiveNames = {"allreduce", "reducescatter",
                                                                     "allgather", "alltoall"};

struct CollectiveCall {
  Collective collective;
  std::uint64_t bytes;  // of the whole buffer on one chip
};

// One collective over all working chips, on a buffer of so many floats. Input `x` and output `y`
// have a row for each chip. Throws InputError if it does not fit.
Program compile_collective(Collective collective, std::int64_t elements, const ChipConfig& chip,
                           const Topology& topology, std::string* listing = nullptr);

// The sharing of tensors that have one row for each working chip.
Sharing sharing_by_chip(const Topology& topology);

}  // namespace tvp
