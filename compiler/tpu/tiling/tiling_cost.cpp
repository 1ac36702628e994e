#include "compiler/tpu/tiling/tiling_cost.h"

#include <limits>

#include "compiler/tpu/memory/memory_plan.h"
#include "models/isa/address_map.h"

namespace tvp {
namespace {

using isa::Role;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Typical of every TPU generation.
constexpr double kHbmBytesPerCycle = 900;
constexpr double kOnChipBytesPerCycle = 1500;
constexpr double kDmaCycles = 450;
constexpr double kIssueCycles = 40;  // of the scalar core, a command
constexpr double kRunOverheadBytes = 24;
constexpr double kShortestRunBytes = 64;
// Traffic counts even where it is hidden, since it delays the prefetches of later kernels.
constexpr double kTrafficWeight = 0.5;
// Buffers that take over half of VMEM leave the next kernel no room to prefetch into.
constexpr double kCrowdingPenalty = 1.02;
constexpr double kFoldWeight = 1e6;
// Larger VPU tiles gain nothing, and fall out of the host's caches.
constexpr std::int64_t kLargestVectorTile = 1 << 19;

double real(std::int64_t value) { return static_cast<double>(value); }

}  // namespace

TilingCost::TilingCost(const Kernel& kernel, const std::vector<Array>& arrays,
                       const ChipConfig& chip, std::int64_t vmem_bytes)
    : kernel_(kernel), chip_(chip), vmem_bytes_(vmem_bytes) {
  for (const KernelOperand& operand : kernel.operands) {
    if (is_used_in_place(operand, arrays)) continue;
    const Array* array = operand.array < 0 ? nullptr : &arrays[operand.array];
    operands_.push_back({operand.use,
                         Footprint(kernel, operand),
                         array == nullptr || array->address < isa::kHbm,
                         array != nullptr && array->first_writer < 0,
                         {}});
  }
}

std::int64_t TilingCost::volume(const Shape& tile, Role role) const {
  std::int64_t product = 1;
  for (int d = 0; d < kernel_.rank(); ++d) product *= kernel_.roles[d] == role ? tile[d] : 1;
  return product;
}

bool TilingCost::sums_can_fit(const Shape& tile) const {
  const std::int64_t sums =
      volume(tile, Role::kBatch) * volume(tile, Role::kM) * volume(tile, Role::kN);
  const auto room = static_cast<std::int64_t>(chip_.mxu.count * chip_.mxu.accumulator_size / 4);
  return !kernel_.product || sums <= std::min(room, isa::kMaxTileElements);
}

// Tries each dimension together with the innermost of n, for every way to factor the MXU count.
bool TilingCost::split_over_mxus(Tiling& tiling) {
  const MxuConfig& mxu = chip_.mxu;
  const Shape& tile = tiling.tile;
  const auto count = static_cast<std::int64_t>(mxu.count);
  const auto rows = static_cast<std::int64_t>(mxu.rows);
  const ProductMode mode = kernel_.product.value();
  const std::int64_t k = volume(tile, Role::kK);
  const std::int64_t depth = k * passes_of(mode);
  const bool sums_reenter = mxu.dataflow != Dataflow::kOutputStationary &&
                            (depth > rows || k < volume(kernel_.space, Role::kK));
  const auto most_streamed = static_cast<std::int64_t>(
      mxu.dataflow == Dataflow::kWeightStationary && kernel_.product_rows.empty()
          ? chip_.compiler.stream_rows
          : 0);
  int last_n = -1;
  for (int d = 0; d < kernel_.rank(); ++d) last_n = kernel_.roles[d] == Role::kN ? d : last_n;

  mxu_cycles_ = kInfinity;
  Shape share = tile;
  const auto consider = [&] {
    const std::int64_t batch = volume(share, Role::kBatch);
    const std::int64_t m = volume(share, Role::kM);
    const std::int64_t n = volume(share, Role::kN);
    if (batch * m * n * 4 > static_cast<std::int64_t>(mxu.accumulator_size) ||
        batch * std::max(m, n) > isa::kMaxTileElements / k) {
      return;
    }
    if (most_streamed > 0 && m > most_streamed) return;
    const auto [on_rows, on_cols, streamed] = mxu.map(m, n, depth);
    const std::int64_t stream =
        ceil_div(streamed, static_cast<std::int64_t>(mxu.rows_per_cycle(mode)));
    const auto latency = static_cast<std::int64_t>(mxu.latency());
    const auto load = static_cast<std::int64_t>(mxu.load_cycles());
    const std::int64_t fold =
        mxu.overlap ? std::max(load, stream + static_cast<std::int64_t>(mxu.swap_latency))
                    : load + stream + latency;
    const std::int64_t round = std::max(
        fold * ceil_div(on_cols, static_cast<std::int64_t>(mxu.cols)), sums_reenter ? latency : 0);
    // Between equals, the split that reads the least from VMEM wins.
    const double cycles =
        real(batch * ceil_div(on_rows, rows) * round) + real(batch * (m + n) * k) / 4096;
    if (cycles >= mxu_cycles_) return;
    mxu_cycles_ = cycles;
    tiling.mxu_parts.resize(tile.size());
    for (int d = 0; d < kernel_.rank(); ++d) tiling.mxu_parts[d] = ceil_div(tile[d], share[d]);
  };
  consider();
  for (int d = 0; d < kernel_.rank(); ++d) {
    for (std::int64_t parts = 2; kernel_.roles[d] != Role::kK && parts <= count; ++parts) {
      if (count % parts != 0) continue;
      if (last_n >= 0 && last_n != d) share[last_n] = ceil_div(tile[last_n], count / parts);
      share[d] = ceil_div(tile[d], parts);
      consider();
      share = tile;
    }
  }
  return mxu_cycles_ < kInfinity;
}

bool TilingCost::prepare(Tiling& tiling) {
  const Shape& tile = tiling.tile;
  int rank = 0;
  std::int64_t positions = 1;
  for (int d = 0; d < kernel_.rank(); ++d) {
    rank += tile[d] > 1 ? 1 : 0;
    positions *= kernel_.product && kernel_.roles[d] == Role::kK ? 1 : tile[d];
  }
  if (rank > isa::kMaxRank ||
      std::ranges::any_of(kernel_.product_rows, [&](int d) { return tile[d] < kernel_.space[d]; }))
    return false;
  if (!kernel_.product && positions > std::max(kLargestVectorTile, volume(tile, Role::kK)))
    return false;

  std::int64_t bytes = 0;
  for (Buffered& operand : operands_) {
    operand.size = operand.footprint.size(tile);
    bytes += operand.size.bytes;
    if (operand.size.rank > isa::kMaxRank || operand.size.bytes > isa::kMaxTileElements)
      return false;
  }
  const auto registers =
      ceil_div(positions, static_cast<std::int64_t>(chip_.vpu.lanes * chip_.vpu.sublanes));
  vpu_cycles_ = real(registers * std::ssize(kernel_.program)) /
                real(static_cast<std::int64_t>(chip_.vpu.alus));
  return bytes <= vmem_bytes_ && (!kernel_.product || split_over_mxus(tiling));
}

double TilingCost::pieces(const Shape& tile, Role role, std::uint64_t side) const {
  std::int64_t full = 1;  // tiles; only one dimension of a role has a short one at its edge
  std::int64_t edges = 1;
  for (int d = 0; d < kernel_.rank(); ++d) {
    if (kernel_.roles[d] != role) continue;
    full *= kernel_.space[d] / tile[d];
    edges *= ceil_div(kernel_.space[d], tile[d]);
  }
  edges -= full;
  const std::int64_t passes = role == Role::kK ? passes_of(kernel_.product.value()) : 1;
  const std::int64_t size = volume(tile, role);
  const std::int64_t edge_size =
      edges == 0 ? 0 : (volume(kernel_.space, role) - full * size) / edges;
  const auto folds = [&](std::int64_t length) {
    return side == 0 ? 1 : real(ceil_div(length * passes, static_cast<std::int64_t>(side)));
  };
  return real(full) * folds(size) + real(edges) * folds(edge_size);
}

double TilingCost::fold_cycles(const Shape& tile) const {
  const MxuConfig& mxu = chip_.mxu;
  const auto [on_rows, on_cols, streamed] = mxu.map(Role::kM, Role::kN, Role::kK);
  const bool holds_sums = mxu.dataflow == Dataflow::kOutputStationary;
  const bool stays = holds_sums && volume(tile, Role::kM) <= static_cast<std::int64_t>(mxu.rows) &&
                     volume(tile, Role::kN) <= static_cast<std::int64_t>(mxu.cols);
  const double streams = stays ? 1 : pieces(tile, streamed, 0);
  return pieces(tile, on_rows, mxu.rows) * pieces(tile, on_cols, mxu.cols) *
         (real(volume(kernel_.space, streamed)) +
          streams * static_cast<double>(mxu.latency() + (holds_sums ? 0 : mxu.load_cycles())));
}

double TilingCost::of(const Tiling& tiling) const {
  const TileGrid grid(kernel_, tiling, static_cast<std::int64_t>(chip_.cores));
  std::int64_t bytes = 0;
  double traffic = 0;  // cycles of the shared memories
  double first_loads = 0;
  double last_stores = 0;
  double commands = 0;
  for (const Buffered& operand : operands_) {
    bytes += buffer_bytes(operand.size.bytes) * grid.buffers(operand.use, operand.footprint);
    if (operand.use == Use::kSums) continue;
    const double run = real(operand.size.run_bytes);
    const double cycles =
        real(grid.cores * operand.size.bytes) *
        (operand.is_on_chip
             ? 1 / kOnChipBytesPerCycle
             : std::max(run + kRunOverheadBytes, kShortestRunBytes) / run / kHbmBytesPerCycle);
    const double fills = real(grid.fills(operand.use, operand.footprint));
    traffic += fills * cycles;
    commands += fills;
    if (operand.use == Use::kStore) last_stores += cycles;
    if (operand.use != Use::kStore) first_loads += operand.is_prefetched ? cycles / 2 : cycles;
  }
  if (bytes > vmem_bytes_) return kInfinity;

  const double tiles = real(grid.tiles_per_core);
  const double steps = tiles * real(grid.k_steps);
  const double mxu = steps * mxu_cycles_;
  const double vpu = tiles * vpu_cycles_;
  commands +=
      tiles + (kernel_.product ? steps * real(static_cast<std::int64_t>(chip_.mxu.count)) : 0);
  // With two buffers, a fill and its use together may take two steps.
  const double round_trips =
      operands_.empty() ? 0 : (steps * kDmaCycles + traffic + std::max(mxu, vpu)) / 2;
  const double steady = std::max(
      {mxu, vpu, traffic - first_loads - last_stores, round_trips, commands * kIssueCycles});
  const double ends = first_loads + last_stores + (kernel_.product ? vpu_cycles_ : 0);
  const double cycles = steady + ends + kTrafficWeight * traffic + commands * kIssueCycles / 4;
  const double first = kernel_.product && chip_.compiler.wants_fewest_folds
                           ? kFoldWeight * fold_cycles(tiling.tile)
                           : 0;
  return first + (bytes > vmem_bytes_ / 2 ? cycles * kCrowdingPenalty : cycles);
}

}  // namespace tvp
