#pragma once

#include "compiler/tpu/memory/memory_plan.h"
#include "compiler/tpu/tiling/tile_grid.h"

namespace tvp {

// The compiler's rough guess at a tiling's cycles. It reads the chip's shape but none of its
// speeds, so that one program serves a whole sweep of clocks, latencies and bandwidths.
class TilingCost {
 public:
  TilingCost(const Kernel& kernel, const std::vector<OperandPlace>& places, const Target& target,
             std::int64_t vmem_bytes);

  bool sums_can_fit(const Shape& tile) const;
  // Works out what follows from the tile alone, and sets mxu_parts. False if it cannot run.
  bool prepare(Tiling& tiling);
  // Of the prepared tile, in one loop order. Infinite if its buffers do not fit.
  double of(const Tiling& tiling) const;

 private:
  struct Buffered {
    Use use;
    bool is_moved;  // by a DMA
    Footprint footprint;
    OperandPlace place;
    Footprint::Size size;
  };

  std::int64_t volume(const Shape& tile, Role role) const;
  // That the tile takes along `dims`, in the order that fills the lanes best.
  double registers(const Shape& tile, const std::function<bool(int)>& has) const;
  void estimate_lanes(const Tiling& tiling);
  // For all cores, to fill or empty the operand's buffer once.
  static double move_cycles(const Buffered& operand, const TileGrid& grid);
  // How many stretches of up to `side` elements all tiles make of a role; with 0, how many tiles.
  double pieces(const Shape& tile, Role role, std::uint64_t side) const;
  // Of the whole product on one array, with no overlap.
  double fold_cycles(const Shape& tile) const;

  const Kernel& kernel_;
  const kernel::Nest& nest_;
  const ChipConfig& chip_;
  const CompilerProfile& profile_;
  std::int64_t vmem_bytes_;
  std::vector<Buffered> operands_;
  double mxu_cycles_ = 0;       // a k step
  double vpu_cycles_ = 0;       // a tile
  double prologue_cycles_ = 0;  // a tile of the operand that it makes
};

}  // namespace tvp
