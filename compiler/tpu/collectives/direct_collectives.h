#pragma once

#include "compiler/tpu/collectives/ring_collectives.h"

// Collectives whose messages go straight to where they are needed. Each call comes between
// ExchangeStream's begin() and end().

namespace tvp {

// Both buffers hold one block for each rank.
struct Shuffle {
  std::int64_t source, result;
  std::int64_t block;  // elements
};

// A program may have only one: its flag counts arrivals from all chips, so it could not tell those
// of the next apart.
void all_to_all(ExchangeStream& exchange, const std::vector<int>& chips, const Expr& rank,
                const std::vector<Shuffle>& shuffles);

// Both buffers have room for whole shards of `degraded.grid`.
void degraded_all_reduce(ExchangeStream& exchange, const DegradedGrid& degraded,
                         std::int64_t source, std::int64_t result, std::int64_t elements);

}  // namespace tvp
