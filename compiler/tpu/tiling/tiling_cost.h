#pragma once

#include "compiler/tpu/tiling/tile_grid.h"
#include "models/tpu/chip_config.h"

namespace tvp {

// The compiler's rough guess at a tiling's cycles. It reads the chip's shape but none of its
// speeds, so that one program serves a whole sweep of clocks, latencies and bandwidths.
class TilingCost {
 public:
  TilingCost(const Kernel& kernel, const std::vector<Array>& arrays, const ChipConfig& chip,
             std::int64_t vmem_bytes);

  bool sums_can_fit(const Shape& tile) const;
  // Works out what follows from the tile alone, and sets mxu_parts. False if it cannot run.
  bool prepare(Tiling& tiling);
  // Of the prepared tile, in one loop order. Infinite if its buffers do not fit.
  double of(const Tiling& tiling) const;

 private:
  struct Buffered {
    Use use;
    Footprint footprint;
    bool is_on_chip;
    bool is_prefetched;  // no kernel writes it, so it can move during the previous one
    Footprint::Size size;
  };

  std::int64_t volume(const Shape& tile, isa::Role role) const;
  // How many stretches of up to `side` elements all tiles make of a role; with 0, how many tiles.
  double pieces(const Shape& tile, isa::Role role, std::uint64_t side) const;
  // Of the whole product on one array, with no overlap.
  double fold_cycles(const Shape& tile) const;
  bool split_over_mxus(Tiling& tiling);

  const Kernel& kernel_;
  const ChipConfig& chip_;
  std::int64_t vmem_bytes_;
  std::vector<Buffered> operands_;
  double mxu_cycles_ = 0;  // a k step
  double vpu_cycles_ = 0;  // a tile
};

}  // namespace tvp
