#include "testbench/rtl/array_adapter.h"

#include <algorithm>

namespace tvp::cosim {

ArrayAdapter::ArrayAdapter(const Features& features) : features_(features) {
  const std::size_t operands = features.rows * features.lanes;
  const std::size_t sums = features.cols * features.lanes;
  inputs_.load.resize(features.cols);
  inputs_.weights.resize(features.cols);
  inputs_.operand_valid.resize(operands);
  inputs_.operands.resize(operands);
  inputs_.sum_valid.resize(sums);
  inputs_.sums.resize(sums);
  outputs_.sum_valid.resize(sums);
  outputs_.sums.resize(sums);
}

// Data that is no longer valid stays on the ports.
void ArrayAdapter::clear_inputs() {
  inputs_.swap = false;
  inputs_.load_last = noise_() % 2 != 0;
  for (auto* valid : {&inputs_.load, &inputs_.operand_valid, &inputs_.sum_valid})
    std::ranges::fill(*valid, 0);
  lanes_pushed_ = lanes_popped_ = 0;
}

void ArrayAdapter::clock_noise(bool resets) {
  ArrayInputs noisy = inputs_;
  const auto bit = [this] { return noise_() % 2 != 0; };
  for (bool* flag : {&noisy.stall, &noisy.load_last, &noisy.swap, &noisy.is_int8}) *flag = bit();
  for (auto* valid : {&noisy.load, &noisy.operand_valid, &noisy.sum_valid})
    std::ranges::generate(*valid, bit);
  for (auto* data : {&noisy.weights, &noisy.operands})
    std::ranges::generate(*data, std::ref(noise_));
  std::ranges::generate(noisy.sums, std::ref(noise_));
  (resets ? noisy.reset : noisy.stall) = true;
  clock(noisy, outputs_);
}

void ArrayAdapter::reset() {
  clock_noise(true);
  clear_inputs();
  rows_to_load_ = 0;
}

bool ArrayAdapter::load_weights(const Weights& weights) {
  if (rows_to_load_ > 0) return false;
  weights_.assign(weights.values.begin(), weights.values.end());
  weights_width_ = weights.width;
  rows_to_load_ = features_.rows;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    weights_[i] |= i >= weights.depth * features_.cols ? noise_()
                   : weights.is_int8                   ? noise_() << 8
                                                       : 0;
  }
  return true;
}

bool ArrayAdapter::push_row(const Row& row) {
  const std::size_t lanes = features_.lanes;
  if (lanes_pushed_ == lanes || (row.is_first && (rows_to_load_ > 0 || lanes_pushed_ > 0)))
    return false;
  const std::size_t lane = lanes_pushed_++;
  inputs_.swap = inputs_.swap || row.is_first;
  inputs_.is_int8 = row.is_int8;
  for (std::size_t k = 0; k < row.depth; ++k) {
    inputs_.operand_valid[k * lanes + lane] = 1;
    inputs_.operands[k * lanes + lane] = row.operands[k] | (row.is_int8 ? noise_() << 8 : 0);
  }
  for (std::size_t col = 0; col < row.width; ++col) {
    inputs_.sum_valid[col * lanes + lane] = 1;
    inputs_.sums[col * lanes + lane] = row.sums[col];
  }
  return true;
}

bool ArrayAdapter::pop_row(std::span<std::uint32_t> sums) {
  bool has_row = false;
  for (; !has_row && lanes_popped_ < features_.lanes; ++lanes_popped_) {
    for (std::size_t col = 0; col < features_.cols; ++col) {
      const std::size_t at = col * features_.lanes + lanes_popped_;
      if (outputs_.sum_valid[at] == 0) continue;
      sums[col] = outputs_.sums[at];
      has_row = true;
    }
  }
  return has_row;
}

void ArrayAdapter::tick(bool stall) {
  if (stall) return clock_noise(false);
  if (rows_to_load_ > 0) {
    --rows_to_load_;
    std::copy_n(&weights_[rows_to_load_ * features_.cols], features_.cols, inputs_.weights.begin());
    std::fill_n(inputs_.load.begin(), weights_width_, 1);
    inputs_.load_last = rows_to_load_ == 0;
  }
  clock(inputs_, outputs_);
  clear_inputs();
}

}  // namespace tvp::cosim
