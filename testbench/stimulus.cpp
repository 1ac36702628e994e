#include "testbench/stimulus.h"

#include <algorithm>

namespace tvp::cosim {
namespace {

constexpr std::uint16_t kNegativeZero = 0x8000;
constexpr std::uint16_t kMagnitude = 0x7FFF;
constexpr std::size_t kSweepRows = std::size_t{kFloatClasses} * kFloatClasses;

}  // namespace

// One array row does the work, so that each of its cells gets a chosen case and nothing masks the
// result. The others multiply -0 by a positive weight. With a weight class, the rows go through
// every class of operand and sum.
void Stimulus::fill_one_step(Fold& fold, Sums& sums, std::size_t rows,
                             std::optional<int> weight_class) {
  const std::size_t step = values_.below(fold.depth);
  const int exponent = values_.one_in(8) ? 0 : values_.between(1, 254);
  for (std::size_t i = 0; i < fold.depth * fold.width; ++i) {
    fold.weights.push_back(i / fold.width != step
                               ? values_.bf16_at(values_.between(0, 254)) & kMagnitude
                           : weight_class ? values_.bf16_of_class(*weight_class)
                                          : values_.bf16_at(exponent + values_.between(-1, 1)));
  }
  fold.operands.assign(rows * fold.depth, kNegativeZero);
  for (int row = 0; row < static_cast<int>(rows); ++row) {
    const std::uint16_t operand =
        weight_class ? values_.bf16_of_class(row / kFloatClasses)
                     : values_.bf16_at(values_.product_exponent() + 127 - exponent);
    fold.operands[row * fold.depth + step] = operand;
    for (std::size_t col = 0; col < fold.width; ++col) {
      sums.push_back(weight_class
                         ? values_.fp32_of_class(row % kFloatClasses)
                         : values_.sum_against(operand, fold.weights[step * fold.width + col]));
    }
  }
}

// Every cell works, on values of about one size, as in a real layer.
void Stimulus::fill_dense(Fold& fold, Sums& sums, std::size_t rows) {
  const int product = values_.product_exponent();
  const int exponent = (product + 127) / 2;
  const int spread = values_.between(0, 12);
  const auto value = [&] {
    if (fold.is_int8) return values_.int8();
    if (values_.one_in(16 * fold.depth))
      return values_.bf16_of_class(values_.between(0, kFloatClasses - 1));
    return values_.bf16_at(exponent + values_.between(-spread, spread));
  };
  std::generate_n(std::back_inserter(fold.weights), fold.depth * fold.width, value);
  std::generate_n(std::back_inserter(fold.operands), rows * fold.depth, value);
  std::generate_n(std::back_inserter(sums), rows * fold.width, [&] {
    return fold.is_int8        ? values_.int32()
           : values_.one_in(4) ? 0
                               : values_.fp32_at(product + values_.between(-spread, spread));
  });
}

// Half the time, each thing happens on the first cycle that the contract allows.
void Stimulus::schedule(Fold& fold, std::size_t rows, bool resets) {
  const Cycles crossing = features_.rows + features_.cols;
  const auto slack = [&] { return values_.one_in(2) ? 0 : values_.below(crossing); };
  fold.load_at = resets ? stream_free_at_ + crossing : load_free_at_ + slack();
  Cycles cycle =
      std::max(fold.load_at + features_.rows, stream_free_at_) + (values_.one_in(2) ? 0 : slack());
  const bool has_bubbles = values_.one_in(3);
  for (std::size_t lane = 0; fold.rows() < rows;) {
    fold.enters.push_back(cycle);
    const bool pauses = has_bubbles && values_.one_in(4);
    if (++lane < features_.lanes && !pauses) continue;
    cycle += 1 + (pauses ? slack() : 0);
    lane = 0;
  }
  load_free_at_ = fold.enters.front();
  stream_free_at_ = fold.enters.back() + 1;
  const Cycles span = stream_free_at_ - fold.load_at;
  for (bool more = features_.can_stall; more && values_.one_in(2);) {
    const Cycles at = values_.one_in(4) ? fold.enters.front() : fold.load_at + values_.below(span);
    fold.stalls.insert(fold.stalls.end(), 1 + values_.below(3), at);
  }
  if (resets) {
    fold.reset_at = fold.load_at + 1 + values_.below(span);
    std::erase_if(fold.stalls, [&](Cycles at) { return at > fold.reset_at; });
    load_free_at_ = stream_free_at_ = fold.reset_at + 1;
  }
}

std::optional<Fold> Stimulus::next() {
  if (rows_left_ == 0) return std::nullopt;
  // The first sweeps come early, so that a short run meets the special values too.
  const bool sweeps = features_.has_bf16 && ++folds_ % (sweeps_ < kFloatClasses ? 6 : 30) == 0;
  const bool resets = !sweeps && values_.one_in(16);
  const bool is_dense =
      !sweeps && (!features_.takes_sums || !features_.has_bf16 || values_.one_in(3));
  Fold fold;
  fold.is_int8 = is_dense && features_.has_int8 && (!features_.has_bf16 || values_.one_in(2));
  // Sums also pass through with no array row in use. Only int8 has padding that no rule can see.
  const bool is_empty = fold.is_int8 && features_.takes_sums && values_.one_in(12);
  fold.depth = is_empty ? 0 : side(features_.rows);
  fold.width = side(features_.cols);
  const std::size_t rows =
      std::min(rows_left_, sweeps ? kSweepRows : 1 + values_.below(values_.one_in(3) ? 3 : 32));
  Sums sums;
  if (is_dense) {
    fill_dense(fold, sums, rows);
  } else {
    fill_one_step(fold, sums, rows,
                  sweeps ? std::optional(sweeps_++ % kFloatClasses) : std::nullopt);
  }
  if (!features_.takes_sums) std::ranges::fill(sums, 0);
  fold.sums = std::make_shared<Sums>(std::move(sums));
  schedule(fold, rows, resets);
  if (!resets) rows_left_ -= rows;
  return fold;
}

}  // namespace tvp::cosim
