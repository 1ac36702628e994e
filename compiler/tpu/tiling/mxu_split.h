#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "models/tpu/mxu_config.h"

namespace tvp {

// One tile of a product.
struct TileProduct {
  const Shape& tile;
  const std::vector<Role>& roles;
  ProductMode mode;
  bool is_cut_along_k = false;
  std::int64_t most_streamed_rows = 0;  // past one load of weights; 0 for any number
};

// Shares the tile out over a core's MXUs, never along k, so that it takes the fewest cycles. Sets
// `parts` to the MXUs along each dimension, and returns an estimate of those cycles. That is
// infinite if no share fits an MXU.
double split_over_mxus(const TileProduct& product, const MxuConfig& mxu, Shape& parts);

// The positions of a tile along the dimensions of one role.
inline std::int64_t volume_of(const Shape& tile, const std::vector<Role>& roles, Role role) {
  std::int64_t volume = 1;
  for (std::size_t d = 0; d < tile.size(); ++d) volume *= roles[d] == role ? tile[d] : 1;
  return volume;
}

}  // namespace tvp
