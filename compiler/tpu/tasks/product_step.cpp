#include "compiler/tpu/tasks/product_step.h"

#include <ranges>

namespace tvp {
namespace {

// The tile has all of k. One other dimension goes innermost, so that each lane takes its own sum.
void multiply_in_lanes(TileEmitter& emitter, const kernel::Nest& nest, const Tile& tile,
                       const ProductTiles& tiles) {
  const Axes summed = nest.dims_with(Role::kK);
  Axes kept = all_axes(nest.rank());
  std::erase_if(kept, [&](int d) { return nest.roles[d] == Role::kK || tile.full_size[d] == 1; });
  const Axes dims = joined(summed, kept);
  const LaneProgram program = {{.step = LaneStep::kLoad, .type = tiles.a.place.type, .operand = 0},
                               {.step = LaneStep::kLoad, .type = tiles.b.place.type, .operand = 1},
                               {LaneStep::kDot, ElementType::kF32, true, {0, 1}},
                               {.step = LaneStep::kStore,
                                .type = ElementType::kF32,
                                .per_row = true,
                                .inputs = {2},
                                .operand = 2}};
  emitter.run({program, dims, summed}, tile, {&tiles.a, &tiles.b, &tiles.c});
}

}  // namespace

void add_product_step(TileEmitter& emitter, task::Builder& code, const kernel::Nest& nest,
                      const Tiling& tiling, const Tile& tile, const ProductTiles& tiles,
                      const StepEnds& ends) {
  if (tiling.multiplies_in_lanes) return multiply_in_lanes(emitter, nest, tile, tiles);
  const auto multiply = [&](const Tile& part, const TileBuffer& a, const TileBuffer& b,
                            const StepEnds& own) {
    emitter.multiply(
        {nest.roles, nest.product.value(), tiling.mxu_parts, own.is_first, own.is_last}, part, a, b,
        tiles.c);
  };
  if (tiling.unpacked_taps.empty()) return multiply(tile, tiles.a, tiles.b, ends);

  Expr count = 1;
  for (const int d : tiling.unpacked_taps) count = count * tile.extent[d];
  count = code.let(count);
  code.loop(0, count, [&](const Expr& tap) {
    Tile part = tile;
    TileBuffer a = tiles.a, b = tiles.b;
    Expr rest = tap;
    for (const int d : std::views::reverse(tiling.unpacked_taps)) {
      const Expr position = code.let(rest % tile.extent[d]);
      rest = rest / tile.extent[d];
      for (VmemTile* place : {&a.place, &b.place})
        place->offset = code.let(place->offset + position * place->strides[d]);
      part.full_size[d] = 1;
    }
    multiply(part, a, b,
             {code.let(ends.is_first * (1 - smaller(tap, 1))),
              code.let(ends.is_last * ((tap + 1) / count))});
  });
}

}  // namespace tvp
