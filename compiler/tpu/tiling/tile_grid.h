#pragma once

#include <algorithm>

#include "compiler/tpu/tiling/footprint.h"
#include "support/arithmetic.h"

namespace tvp {

// How a kernel is cut up. Output tiles are numbered through `order`, and each core takes a
// consecutive share of them. Within a tile, a contraction steps through k.
struct Tiling {
  Shape tile;
  Axes order;               // the dimensions but kK, outermost loop first
  Shape mxu_parts;          // along each dimension, how many MXUs share a tile
  Axes unpacked_taps = {};  // see product_units.h
  bool multiplies_in_lanes = false;
};

// The counts that follow from a tiling of a Nest. A run-time size counts as its bound.
struct TileGrid {
  TileGrid(const Kernel& kernel, const Tiling& tiling, std::int64_t core_count)
      : nest(*kernel.as<kernel::Nest>()),
        order(tiling.order),
        has_run_time_size(kernel.has_run_time_size()) {
    for (int d = 0; d < nest.rank(); ++d) {
      counts.push_back(ceil_div(nest.space[d], tiling.tile[d]));
      (nest.roles[d] == Role::kK ? k_steps : tiles) *= counts[d];
    }
    tiles_per_core = nest.runs_in_order() ? tiles : ceil_div(tiles, core_count);
    cores = ceil_div(tiles, tiles_per_core);
  }

  // The innermost loops, through all of which an operand stays the same.
  Axes dims_without_change(const Footprint& footprint) const {
    return {order.end() - unchanged_loops(footprint), order.end()};
  }
  // For how many consecutive tiles it does.
  std::int64_t period(const Footprint& footprint) const {
    std::int64_t same = 1;
    for (auto d = order.end() - unchanged_loops(footprint); d != order.end(); ++d)
      same *= counts[*d];
    return same;
  }
  std::ptrdiff_t unchanged_loops(const Footprint& footprint) const {
    const auto changes = [&](int d) { return counts[d] > 1 && footprint.depends_on(d); };
    return std::find_if(order.rbegin(), order.rend(), changes) - order.rbegin();
  }
  bool changes_with_k(const Footprint& footprint) const {
    for (int d = 0; k_steps > 1 && d < nest.rank(); ++d) {
      if (nest.roles[d] == Role::kK && counts[d] > 1 && footprint.depends_on(d)) return true;
    }
    return false;
  }

  // How often a core fills the operand's buffer, at most.
  std::int64_t fills(const Footprint& footprint) const {
    if (changes_with_k(footprint)) return tiles_per_core * k_steps;
    const std::int64_t same = period(footprint);
    // Smaller sizes move the cores' shares against the operand's changes.
    if (has_run_time_size && same < tiles) return tiles_per_core;
    const bool aligned =
        cores == 1 || tiles_per_core % same == 0 || same % tiles_per_core == 0 || same == tiles;
    return std::min(tiles_per_core, ceil_div(tiles_per_core, same) + (aligned ? 0 : 1));
  }

  // An operand that is filled again has two buffers, so that its next tile moves during this one.
  std::int64_t buffers(const Footprint& footprint) const { return fills(footprint) > 1 ? 2 : 1; }

  const kernel::Nest& nest;
  const Axes& order;
  bool has_run_time_size;
  Shape counts;
  std::int64_t tiles = 1;
  std::int64_t k_steps = 1;
  std::int64_t tiles_per_core;
  std::int64_t cores;  // that get any
};

inline std::int64_t buffer_bytes(std::int64_t bytes) { return round_up(bytes, 64); }

}  // namespace tvp
