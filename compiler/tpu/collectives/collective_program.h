#pragma once

#include <array>
#include <string_view>

#include "compiler/program/program.h"
#include "compiler/tpu/target_config.h"
#include "models/fabric/topology.h"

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
// With `groups`, which are equal and list chips by rank, each of them runs its own at the same
// time.
Program compile_collective(Collective collective, std::int64_t elements, const Target& target,
                           const Topology& topology, std::string* listing = nullptr,
                           const std::vector<std::vector<int>>& groups = {});

// The sharing of tensors that have one row for each working chip.
Sharing sharing_by_chip(const Topology& topology);

}  // namespace tvp
