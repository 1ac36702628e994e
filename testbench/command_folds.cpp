#include "testbench/command_folds.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tvp::cosim {
namespace {

std::vector<std::uint16_t> block_of(const std::uint16_t* corner, std::size_t pitch,
                                    std::size_t rows, std::size_t columns) {
  std::vector<std::uint16_t> block(rows * columns);
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(corner + row * pitch, columns, &block[row * columns]);
  return block;
}

}  // namespace

std::byte* CommandFolds::accumulator(const Place& place, std::size_t row) const {
  const MatrixProduct& product = work_.product;
  return work_.sums +
         ((place.first * product.m + row) * product.n + place.second) * sizeof(std::uint32_t);
}

std::optional<Fold> CommandFolds::next() {
  if (next_ == work_.folds.size()) return std::nullopt;
  const MatrixProduct& product = work_.product;
  const auto [batch, k, n, load_at, enters] = work_.folds[next_++];
  if (k == 0 && n == 0) operands_ = cell_operands(product, batch);

  Fold fold;
  fold.is_int8 = product.mode == ProductMode::kInt8;
  fold.depth = std::min(config_.rows, operands_.depth - k);
  fold.width = std::min(config_.cols, product.n - n);
  fold.weights = block_of(&operands_.b[k * product.n + n], product.n, fold.depth, fold.width);
  fold.operands = block_of(&operands_.a[k], operands_.depth, product.m, fold.depth);
  fold.load_at = std::max(load_at + delay_, last_enters_);
  Cycles& sums_ready_at = sums_ready_at_[{batch, n}];
  last_enters_ = std::max({enters + delay_, fold.load_at + config_.rows, sums_ready_at});
  sums_ready_at = last_enters_ + config_.systolic_latency();
  delay_ = last_enters_ - enters;
  for (std::size_t row = 0; row < product.m; ++row)
    fold.enters.push_back(last_enters_ + row / config_.rows_per_cycle(product.mode));

  const Place place = {batch, n};
  fold.sums = std::exchange(latest_[place], fold.results);
  if (k == 0) {
    Sums start(product.m * fold.width);
    for (std::size_t row = 0; row < product.m && !work_.first; ++row) {
      std::memcpy(&start[row * fold.width], accumulator(place, row), fold.width * sizeof start[0]);
    }
    fold.sums = std::make_shared<Sums>(std::move(start));
  }
  return fold;
}

void CommandFolds::store_results() const {
  for (const auto& [place, sums] : latest_) {
    const std::size_t width = sums->size() / work_.product.m;
    for (std::size_t row = 0; row < work_.product.m; ++row) {
      std::memcpy(accumulator(place, row), &(*sums)[row * width], width * sizeof(std::uint32_t));
    }
  }
}

}  // namespace tvp::cosim
