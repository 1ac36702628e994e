#include "compiler/tpu/tiling/tiling_cost.h"

#include <cmath>
#include <limits>

#include "compiler/tpu/tiling/lane_cycles.h"
#include "compiler/tpu/tiling/mxu_split.h"
#include "models/isa/address_map.h"
#include "models/isa/commands.h"

namespace tvp {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Typical of every TPU generation.
constexpr double kHbmBytesPerCycle = 900;
constexpr double kOnChipBytesPerCycle = 1500;
constexpr double kDmaCycles = 800;   // from the end of a buffer's use until it can be full again
constexpr double kIssueCycles = 40;  // of the scalar core, a command
constexpr double kIndexCycles = 10;  // of a gather or a scatter
constexpr double kRunOverheadBytes = 24;
constexpr double kShortestRunBytes = 64;
// Traffic counts even where it is hidden, since it delays the prefetches of later kernels.
constexpr double kTrafficWeight = 0.5;
// So does work that the typical HBM hides, since a quicker one would not.
constexpr double kComputeWeight = 0.25;
// Buffers that take over half of VMEM leave the next kernel no room to prefetch into.
constexpr double kCrowdingPenalty = 1.02;
// To unpack both operands, multiply and add.
constexpr double kSlotsOfATerm = 4;
constexpr double kFoldWeight = 1e6;
// Larger VPU tiles gain nothing, and fall out of the host's caches.
constexpr std::int64_t kLargestVectorTile = 1 << 21;

double real(std::int64_t value) { return static_cast<double>(value); }

}  // namespace

TilingCost::TilingCost(const Kernel& kernel, const std::vector<OperandPlace>& places,
                       const Target& target, std::int64_t vmem_bytes)
    : kernel_(kernel),
      nest_(*kernel.as<kernel::Nest>()),
      chip_(target.chip),
      profile_(target.profile),
      vmem_bytes_(vmem_bytes) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const KernelOperand& operand = kernel.operands[i];
    if (!places[i].is_in_place)
      operands_.push_back(
          {operand.use, operand.array >= 0, Footprint(kernel, operand), places[i], {}});
  }
}

std::int64_t TilingCost::volume(const Shape& tile, Role role) const {
  return volume_of(tile, nest_.roles, role);
}

double TilingCost::registers(const Shape& tile, const std::function<bool(int)>& has) const {
  const auto lanes = static_cast<std::int64_t>(chip_.vpu.lanes);
  std::int64_t positions = 1, fewest = kMaxTensorElements;
  for (int d = 0; d < nest_.rank(); ++d) positions *= has(d) ? tile[d] : 1;
  for (int d = 0; d < nest_.rank(); ++d) {
    if (has(d)) fewest = std::min(fewest, positions / tile[d] * ceil_div(tile[d], lanes));
  }
  return real(ceil_div(std::min(fewest, positions), static_cast<std::int64_t>(chip_.vpu.sublanes)));
}

void TilingCost::estimate_lanes(const Tiling& tiling) {
  const Shape& tile = tiling.tile;
  const auto is_kept = [&](int d) { return !nest_.product || nest_.roles[d] != Role::kK; };
  const double all = registers(tile, is_kept);
  const std::int64_t row =
      nest_.product ? element_count(permuted(tile, nest_.product_rows)) : volume(tile, Role::kK);
  // After a product, a value for each of its rows is one for each sum.
  const double rows = row == 1 ? all : all / real(ceil_div<std::int64_t>(row, chip_.vpu.lanes));
  vpu_cycles_ = lane_cycles(nest_.program, chip_.vpu, all, rows);
  if (nest_.gather && !nest_.product)  // The DMA's work on the indices sets the pace instead.
    vpu_cycles_ = std::max(vpu_cycles_, real(tile[nest_.gather->dim]) * kIndexCycles);
  if (tiling.multiplies_in_lanes)
    vpu_cycles_ +=
        all * real(volume(tile, Role::kK)) * kSlotsOfATerm / static_cast<double>(chip_.vpu.alus);
  for (const Buffered& operand : operands_) {
    if (operand.is_moved || operand.use == Use::kSums) continue;
    const double made = registers(tile, [&](int d) { return operand.footprint.depends_on(d); });
    prologue_cycles_ = lane_cycles(nest_.prologue, chip_.vpu, made, made);
  }
}

bool TilingCost::sums_can_fit(const Shape& tile) const {
  const std::int64_t sums =
      volume(tile, Role::kBatch) * volume(tile, Role::kM) * volume(tile, Role::kN);
  const auto room = static_cast<std::int64_t>(chip_.mxu.count * chip_.mxu.accumulator_size / 4);
  return !nest_.product || sums <= std::min(room, isa::kMaxTileElements);
}

bool TilingCost::prepare(Tiling& tiling) {
  const Shape& tile = tiling.tile;
  const bool uses_mxus = nest_.product && !tiling.multiplies_in_lanes;
  int rank = 0;
  std::int64_t positions = 1;
  for (int d = 0; d < nest_.rank(); ++d) {
    rank += tile[d] > 1 ? 1 : 0;
    positions *= uses_mxus && nest_.roles[d] == Role::kK ? 1 : tile[d];
  }
  if (rank > isa::kMaxRank ||
      std::ranges::any_of(nest_.product_rows, [&](int d) { return tile[d] < nest_.space[d]; }))
    return false;
  const auto side_by_side = static_cast<std::int64_t>(nest_.product ? chip_.vpu.lanes : 1);
  if (!uses_mxus && positions > std::max(kLargestVectorTile, side_by_side * volume(tile, Role::kK)))
    return false;

  std::int64_t bytes = 0;
  for (Buffered& operand : operands_) {
    operand.size = operand.footprint.size(tile);
    bytes += operand.size.bytes;
    if (operand.size.rank > isa::kMaxRank || operand.size.bytes > isa::kMaxTileElements)
      return false;
  }
  if (bytes > vmem_bytes_) return false;
  estimate_lanes(tiling);
  if (!uses_mxus) return true;

  Shape command = tile;
  for (const int d : tiling.unpacked_taps) command[d] = 1;
  // Weights that fill one fold stay in the array, however many rows there are.
  const bool has_one_fold = std::cmp_less_equal(volume(nest_.space, Role::kK), chip_.mxu.rows) &&
                            std::cmp_less_equal(volume(nest_.space, Role::kN), chip_.mxu.cols) &&
                            tiling.unpacked_taps.empty();
  const bool limits_rows = chip_.mxu.dataflow == Dataflow::kWeightStationary &&
                           nest_.product_rows.empty() && !has_one_fold;
  mxu_cycles_ = real(volume(tile, Role::kK) / volume(command, Role::kK)) *
                split_over_mxus({command, nest_.roles, *nest_.product,
                                 volume(command, Role::kK) < volume(nest_.space, Role::kK),
                                 limits_rows ? static_cast<std::int64_t>(profile_.stream_rows) : 0},
                                chip_.mxu, tiling.mxu_parts);
  return mxu_cycles_ < kInfinity;
}

double TilingCost::pieces(const Shape& tile, Role role, std::uint64_t side) const {
  std::int64_t full = 1;  // tiles; only one dimension of a role has a short one at its edge
  std::int64_t edges = 1;
  for (int d = 0; d < nest_.rank(); ++d) {
    if (nest_.roles[d] != role) continue;
    full *= nest_.space[d] / tile[d];
    edges *= ceil_div(nest_.space[d], tile[d]);
  }
  edges -= full;
  const std::int64_t passes = role == Role::kK ? passes_of(nest_.product.value()) : 1;
  const std::int64_t size = volume(tile, role);
  const std::int64_t edge_size = edges == 0 ? 0 : (volume(nest_.space, role) - full * size) / edges;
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
  const Cycles between_streams = mxu.folds_of(0, 0, 0, 1).alone();
  return pieces(tile, on_rows, mxu.rows) * pieces(tile, on_cols, mxu.cols) *
         (real(volume(nest_.space, streamed)) + streams * static_cast<double>(between_streams));
}

double TilingCost::move_cycles(const Buffered& operand, const TileGrid& grid) {
  const double bytes = real(grid.cores * operand.size.bytes), run = real(operand.size.run_bytes);
  if (operand.place.is_on_chip) return bytes / kOnChipBytesPerCycle;
  return bytes * std::max(run + kRunOverheadBytes, kShortestRunBytes) / run / kHbmBytesPerCycle;
}

double TilingCost::of(const Tiling& tiling) const {
  const TileGrid grid(kernel_, tiling, static_cast<std::int64_t>(chip_.cores));
  std::int64_t bytes = 0;
  double traffic = 0;  // cycles of the shared memories
  double exposed = 0;  // of those, the first loads and last stores that no other kernel hides
  double hidden = 0;   // of those, what moves in the shadow of the kernel before
  double commands = 0, prologues = 0, fills_of_busiest = 1;
  for (const Buffered& operand : operands_) {
    bytes += buffer_bytes(operand.size.bytes) * grid.buffers(operand.footprint);
    const double fills = real(grid.fills(operand.footprint));
    if (!operand.is_moved) {
      if (operand.use != Use::kSums) prologues = fills;
      continue;
    }
    const double cycles = move_cycles(operand, grid);
    traffic += fills * cycles;
    // Weights share HBM with the kernel before. What the VPU alone reads mostly finds it free.
    if (operand.place.is_prefetched && !nest_.product) hidden += cycles / 2;
    exposed += operand.place.is_prefetched ? cycles / 2 : cycles;
    commands += fills;
    fills_of_busiest = std::max(fills_of_busiest, fills);
  }
  if (bytes > vmem_bytes_) return kInfinity;

  const double tiles = real(grid.tiles_per_core), steps = tiles * real(grid.k_steps);
  const double compute =
      std::max(steps * mxu_cycles_, tiles * vpu_cycles_ + prologues * prologue_cycles_);
  const std::int64_t pushes = !nest_.product || tiling.multiplies_in_lanes
                                  ? 0
                                  : static_cast<std::int64_t>(chip_.mxu.count) *
                                        element_count(permuted(tiling.tile, tiling.unpacked_taps));
  commands += tiles + prologues + steps * real(pushes);
  // A buffer is filled again only after its use, so each pair of fills takes a whole round trip.
  const double trip = (traffic + compute) / fills_of_busiest;
  const double round_trips = std::floor((fills_of_busiest - 1) / 2) * (kDmaCycles + trip) +
                             (fills_of_busiest > 1 ? trip : 0);
  // If the memories set the pace, the last step is still to do when they have ended.
  const double steady = std::max({compute, traffic - exposed - hidden + compute / steps,
                                  round_trips, commands * kIssueCycles});
  // The first prologue and the last epilogue overlap nothing.
  exposed += prologue_cycles_ + std::min(vpu_cycles_, mxu_cycles_);
  const double cycles = steady + exposed + kTrafficWeight * traffic + kComputeWeight * compute +
                        commands * kIssueCycles / 4;
  const double first =
      nest_.product && profile_.wants_fewest_folds ? kFoldWeight * fold_cycles(tiling.tile) : 0;
  return first + (bytes > vmem_bytes_ / 2 ? cycles * kCrowdingPenalty : cycles);
}

}  // namespace tvp
