#include "compiler/tpu/tiling/mxu_split.h"

#include <limits>

#include "models/isa/commands.h"

namespace tvp {
namespace {

double cycles_of_share(const TileProduct& product, const Shape& share, const MxuConfig& mxu) {
  const auto size = [&](Role role) { return volume_of(share, product.roles, role); };
  const std::int64_t batch = size(Role::kBatch), m = size(Role::kM), n = size(Role::kN),
                     k = size(Role::kK);
  if (std::cmp_greater(batch * m * n * 4, mxu.accumulator_size) ||
      batch * std::max(m, n) > isa::kMaxTileElements / k ||
      (product.most_streamed_rows > 0 && m > product.most_streamed_rows))
    return std::numeric_limits<double>::infinity();
  const std::uint64_t depth = k * passes_of(product.mode);
  const Folds folds = mxu.folds_of(m, n, depth, mxu.rows_per_cycle(product.mode));
  // Running sums can enter the array again only once they have left it.
  const bool sums_reenter =
      mxu.dataflow != Dataflow::kOutputStationary && (depth > mxu.rows || product.is_cut_along_k);
  const Cycles round =
      std::max(folds.period() * folds.along_cols, sums_reenter ? folds.latency : 0);
  // Between equals, the split that reads the least from VMEM wins.
  return static_cast<double>(batch * folds.along_rows * round) +
         static_cast<double>(batch * (m + n) * k) / 4096;
}

}  // namespace

// Tries each dimension together with the innermost of n, for every way to factor the MXU count.
double split_over_mxus(const TileProduct& product, const MxuConfig& mxu, Shape& parts) {
  const Shape& tile = product.tile;
  const int rank = static_cast<int>(tile.size());
  const auto count = static_cast<std::int64_t>(mxu.count);
  int last_n = -1;
  for (int d = 0; d < rank; ++d) last_n = product.roles[d] == Role::kN ? d : last_n;

  double least = std::numeric_limits<double>::infinity();
  Shape share = tile;
  const auto consider = [&] {
    const double cycles = cycles_of_share(product, share, mxu);
    if (cycles >= least) return;
    least = cycles;
    parts.resize(rank);
    for (int d = 0; d < rank; ++d) parts[d] = ceil_div(tile[d], share[d]);
  };
  consider();
  for (int d = 0; d < rank; ++d) {
    for (std::int64_t ways = 2; product.roles[d] != Role::kK && ways <= count; ++ways) {
      if (count % ways != 0) continue;
      if (last_n >= 0 && last_n != d) share[last_n] = ceil_div(tile[last_n], count / ways);
      share[d] = ceil_div(tile[d], ways);
      consider();
      share = tile;
    }
  }
  return least;
}

}  // namespace tvp
