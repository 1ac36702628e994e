#include "compiler/gpu/gemm_plan.h"

#include <cmath>
#include <numeric>

#include "models/gpu/sm/launch.h"

namespace tvp::gpu {
namespace {

// A shorter product stays in one chain of sums, whose order is then fixed.
constexpr std::int64_t kShortestSplit = 256, kShortestToSplit = 1024;
constexpr double kDramCycles = 700, kClearingCycles = 1500;

// With k in bytes.
constexpr auto kLaneTiles = std::to_array<GemmTile>({{128, 128, 32, 8, 8},
                                                     {128, 64, 32, 8, 8},
                                                     {64, 128, 32, 8, 8},
                                                     {64, 64, 64, 8, 4},
                                                     {32, 128, 64, 8, 4},
                                                     {128, 32, 64, 8, 4},
                                                     {16, 128, 64, 4, 4},
                                                     {128, 16, 64, 4, 4},
                                                     {64, 64, 32, 4, 4},
                                                     {32, 32, 64, 4, 4},
                                                     {32, 32, 32, 4, 4}});
constexpr auto kTensorTiles = std::to_array<GemmTile>({{128, 128, 64, 64, 64},
                                                       {128, 64, 64, 64, 32},
                                                       {64, 128, 64, 32, 64},
                                                       {64, 64, 128, 32, 32},
                                                       {32, 128, 128, 32, 32},
                                                       {128, 32, 128, 32, 32},
                                                       {16, 128, 128, 16, 32},
                                                       {128, 16, 128, 32, 16},
                                                       {32, 32, 128, 16, 16},
                                                       {32, 32, 64, 16, 16}});

// Only to rank the plans: the longest of a step's arithmetic, its traffic and its share of a load's
// latency. Infinite if a block does not fit.
double rough_cycles(const GemmPlan& plan, const GpuConfig& config) {
  const auto real = [](auto number) { return static_cast<double>(number); };
  const GemmTile& tile = plan.tile;
  const std::int64_t bytes = plan.input_bytes(), threads = plan.threads();
  const std::int64_t a_load = plan.load_bytes(plan.k),
                     b_load = plan.load_bytes(plan.is_b_transposed() ? plan.k : plan.n);
  const std::int64_t loads = ceil_div(tile.m * tile.k * bytes / a_load, threads) +
                             ceil_div(tile.n * tile.k * bytes / b_load, threads);
  const std::int64_t staged = std::max(loads, (tile.m + tile.n) * tile.k * bytes / 4 / threads);
  const std::uint64_t registers =
      16 + staged +
      (plan.uses_tensor_cores ? tile.own_m * tile.own_n / 32 + (tile.own_m + tile.own_n) / 2
                              : tile.own_m * tile.own_n + 2 * (tile.own_m + tile.own_n));
  const std::uint64_t shared =
      2 * ((tile.m + tile.n) * (tile.k * (plan.uses_tensor_cores ? bytes : 4)) +
           16 * (tile.m + tile.k + (plan.uses_tensor_cores ? tile.n : 0)));
  const Occupancy occupancy = occupancy_of(config, threads, registers, shared);
  if (registers > config.registers.per_thread || shared > config.shared.block_size ||
      occupancy.blocks == 0)
    return HUGE_VAL;

  const std::uint64_t each = ceil_div<std::uint64_t>(
      ceil_div(plan.m, tile.m) * ceil_div(plan.n, tile.n) * plan.splits, config.sms);
  const double rate =
      plan.uses_tensor_cores ? real(config.tensor.macs) * 2 / real(bytes) : real(config.lanes.fp32);
  const double operands = (plan.uses_tensor_cores ? 4 : 0.5) * real(tile.own_m + tile.own_n) /
                          real(tile.own_m * tile.own_n);
  const double bytes_a_cycle = real(config.l2.width) / real(config.sms);
  const double step =
      std::max({real(tile.m * tile.n * tile.k) / rate * (1 + operands) + real(loads * threads) / 32,
                real((tile.m + tile.n) * tile.k * bytes) / bytes_a_cycle,
                kDramCycles / real(std::min(each, occupancy.blocks))});
  const double ending = real(4 * tile.m * tile.n) / bytes_a_cycle *
                        (plan.splits == 1         ? 1
                         : plan.uses_tensor_cores ? 2
                                                  : 5);
  return real(each) * (real(plan.split_k / tile.k + 1) * step + ending) +
         (plan.splits > 1 ? kClearingCycles : 0);
}

}  // namespace

std::int64_t GemmPlan::load_bytes(std::int64_t row) const {
  return input == Type::kS8 && !uses_tensor_cores ? 1 : std::gcd(row * input_bytes(), 16);
}

GemmPlan plan_gemm(const GemmProblem& problem, const GpuConfig& config) {
  const bool may_split = config.capability >= 20 && problem.k >= kShortestToSplit;
  const std::int64_t most_splits =
      may_split ? std::min<std::int64_t>(problem.k / kShortestSplit, 4 * config.sms) : 1;
  GemmPlan best = {problem, {}};
  double least = HUGE_VAL;
  for (GemmTile tile :
       problem.uses_tensor_cores ? std::span<const GemmTile>(kTensorTiles) : kLaneTiles) {
    tile.k /= problem.uses_tensor_cores ? problem.input_bytes() : 4;
    for (std::int64_t splits = 1; splits <= most_splits; ++splits) {
      const std::int64_t split_k = round_up(ceil_div(problem.k, splits), tile.k);
      const GemmPlan plan = {problem, tile, ceil_div(problem.k, split_k), split_k};
      const double cycles = rough_cycles(plan, config);
      if (cycles < least || std::isinf(least)) best = plan;
      least = std::min(least, cycles);
    }
  }
  return best;
}

}  // namespace tvp::gpu
