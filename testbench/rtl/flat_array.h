#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "testbench/rtl/array_adapter.h"
#include "testbench/verilated_design.h"

namespace tvp::cosim {

// rtl/mxu/systolic_array.sv, Verilated whole at the size that the features give.
template <class Top>
class FlatArray : public VerilatedDesign<Top, ArrayAdapter> {
 public:
  using VerilatedDesign<Top, ArrayAdapter>::VerilatedDesign;

 protected:
  void clock(const ArrayInputs& inputs, ArrayOutputs& outputs) override {
    Simulator<Top>& top = this->top;
    top->rst_ni = !inputs.reset;
    top->stall_i = inputs.stall;
    top->load_last_i = inputs.load_last;
    top->swap_i = inputs.swap;
    top->int8_i = inputs.is_int8;
    set_bits(top->load_i, inputs.load);
    set_bits(top->operand_valid_i, inputs.operand_valid);
    set_bits(top->sum_valid_i, inputs.sum_valid);
    set_words(top->weight_i, inputs.weights);
    set_words(top->operand_i, inputs.operands);
    set_words(top->sum_i, inputs.sums);
    const auto last_valid = top->sum_valid_o;
    const auto last_sums = top->sum_o;
    top.cycle(top->clk_i, [&] {
      if (!inputs.reset && (std::memcmp(&last_valid, &top->sum_valid_o, sizeof last_valid) != 0 ||
                            std::memcmp(&last_sums, &top->sum_o, sizeof last_sums) != 0)) {
        throw DesignError("an output changed between two rising edges of the clock");
      }
    });
    const auto* valid = reinterpret_cast<const std::uint8_t*>(&top->sum_valid_o);
    for (std::size_t i = 0; i < outputs.sum_valid.size(); ++i)
      outputs.sum_valid[i] = valid[i / 8] >> i % 8 & 1;
    std::memcpy(outputs.sums.data(), &top->sum_o, outputs.sums.size() * sizeof outputs.sums[0]);
  }

 private:
  // A port is an integer or an array of words, and little-endian either way.
  template <class Port, class Word>
  static void set_words(Port& port, const std::vector<Word>& words) {
    std::memset(&port, 0, sizeof port);
    std::memcpy(&port, words.data(), words.size() * sizeof(Word));
  }

  template <class Port>
  static void set_bits(Port& port, const std::vector<std::uint8_t>& bits) {
    std::memset(&port, 0, sizeof port);
    auto* bytes = reinterpret_cast<std::uint8_t*>(&port);
    for (std::size_t i = 0; i < bits.size(); ++i) bytes[i / 8] |= bits[i] << i % 8;
  }
};

}  // namespace tvp::cosim
