#pragma GCC visibility push(default)
#include "testbench/golden/tvp_golden.h"
#pragma GCC visibility pop

#include <algorithm>
#include <vector>

#include "models/numerics/cell_rules.h"
#include "models/tpu/chip_config.h"

namespace {

constexpr int kLongestSide = 1024;

struct Tile {
  tvp::MxuConfig config;
  std::vector<std::uint16_t> weights, next_weights;
};

Tile& tile_at(void* handle) { return *static_cast<Tile*>(handle); }

static_assert(TVP_TO_ODD == static_cast<int>(tvp::Rounding::kToOdd));

}  // namespace

void* tvp_tile_create(int rows, int cols) {
  if (std::min(rows, cols) < 1 || std::max(rows, cols) > kLongestSide) return nullptr;
  auto* tile = new Tile;
  tile->config.rows = rows;
  tile->config.cols = cols;
  tile->weights.resize(tile->config.rows * tile->config.cols);
  tile->next_weights = tile->weights;
  return tile;
}

void tvp_tile_destroy(void* tile) { delete static_cast<Tile*>(tile); }

int tvp_tile_set_numerics(void* tile, int rounding, int subnormals, int products_per_rounding,
                          int saturate) {
  tvp::MxuConfig& config = tile_at(tile).config;
  if (rounding < 0 || rounding > TVP_TO_ODD || subnormals < 0 ||
      subnormals > TVP_FLUSH_BEFORE_ROUNDING || products_per_rounding < 1 ||
      config.rows % products_per_rounding != 0)
    return -1;
  config.numerics = {static_cast<tvp::Rounding>(rounding), static_cast<tvp::Subnormals>(subnormals),
                     static_cast<std::uint64_t>(products_per_rounding), saturate != 0};
  return 0;
}

int tvp_tile_latency(void* tile) { return static_cast<int>(tile_at(tile).config.latency()); }

void tvp_tile_load_weights(void* tile, const uint16_t* weights) {
  std::vector<std::uint16_t>& next = tile_at(tile).next_weights;
  std::copy_n(weights, next.size(), next.begin());
}

void tvp_tile_swap_weights(void* tile) { tile_at(tile).weights = tile_at(tile).next_weights; }

void tvp_tile_push_row(void* tile, int is_int8, const uint16_t* operands, const uint32_t* sums,
                       uint32_t* results) {
  const auto& [config, weights, next_weights] = tile_at(tile);
  for (std::size_t col = 0; col < config.cols; ++col) {
    results[col] = tvp::add_column(config.numerics, is_int8 != 0, sums[col],
                                   {operands, config.rows}, &weights[col], config.cols);
  }
}
