#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "testbench/design.h"

namespace tvp::cosim {

// The ports of rtl/mxu/systolic_array.sv, with one entry for each element or valid bit.
struct ArrayInputs {
  bool reset = false, stall = false, load_last = false, swap = false, is_int8 = false;
  std::vector<std::uint8_t> load, operand_valid, sum_valid;
  std::vector<std::uint16_t> weights, operands;
  std::vector<std::uint32_t> sums;
};

struct ArrayOutputs {
  std::vector<std::uint8_t> sum_valid;
  std::vector<std::uint32_t> sums;
};

// Drives the ports of our own array. Whatever the array must ignore is driven with noise.
class ArrayAdapter : public Design {
 public:
  explicit ArrayAdapter(const Features& features);

  Features features() const override { return features_; }
  void reset() override;
  bool load_weights(const Weights& weights) override;
  bool push_row(const Row& row) override;
  bool pop_row(std::span<std::uint32_t> sums) override;
  void tick(bool stall) override;

 protected:
  // One cycle. `outputs` are those after its clock edge.
  virtual void clock(const ArrayInputs& inputs, ArrayOutputs& outputs) = 0;

 private:
  void clock_noise(bool resets);
  void clear_inputs();

  Features features_;
  ArrayInputs inputs_;
  ArrayOutputs outputs_;
  std::vector<std::uint16_t> weights_;
  std::size_t weights_width_ = 0;
  std::size_t rows_to_load_ = 0;
  std::size_t lanes_pushed_ = 0;
  std::size_t lanes_popped_ = 0;
  std::mt19937 noise_{1};
};

}  // namespace tvp::cosim
