#pragma once

#include "compiler/tpu/tasks/tile_emitter.h"

namespace tvp {

struct ProductTiles {
  const TileBuffer &a, &b, &c;
};

// Each is 1 or 0: whether the step begins a tile's sums, and whether it ends them.
struct StepEnds {
  Expr is_first, is_last;
};

// Pushes one step along k of a nest's product, to the MXUs or to the VPU as its tiling says.
void add_product_step(TileEmitter& emitter, task::Builder& code, const kernel::Nest& nest,
                      const Tiling& tiling, const Tile& tile, const ProductTiles& tiles,
                      const StepEnds& ends);

}  // namespace tvp
