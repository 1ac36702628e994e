#include "testbench/rtl/composed_array.h"

#include <algorithm>
#include <bit>

namespace tvp::cosim {
namespace {

void set_bit(std::uint8_t& bits, std::size_t index, bool value) {
  bits = (bits & ~(1U << index)) | (value ? 1U << index : 0);
}

}  // namespace

ComposedArray::ComposedArray(const Features& features)
    : ArrayAdapter(features),
      past_inputs_(std::bit_ceil(std::max(features.rows, features.cols))),
      next_outputs_(past_inputs_.size()) {
  for (std::size_t lane = 0; lane < features.lanes; ++lane)
    lanes_.emplace_back(features.rows / kTileSide, features.cols / kTileSide);
}

void ComposedArray::start_waves(const std::string& file, std::uint64_t cycle, const Cell& cell) {
  lanes_[cell.lane].start_waves(file, cycle, cell.row / kTileSide, cell.col / kTileSide);
}

std::uint64_t ComposedArray::cell_cycles() const {
  std::uint64_t tiles = 0;
  for (const TileGrid& grid : lanes_) tiles += grid.tile_cycles();
  return tiles * kTileSide * kTileSide;
}

const ArrayInputs& ComposedArray::inputs_before(std::size_t cycles) const {
  return past_inputs_[(now_ - cycles) & (past_inputs_.size() - 1)];
}

void ComposedArray::skew(std::size_t lane) {
  TileGrid& grid = lanes_[lane];
  for (std::size_t row = 0; row < grid.west.size() * kTileSide; ++row) {
    const ArrayInputs& then = inputs_before(row);
    const std::size_t at = row * lanes_.size() + lane;
    const std::size_t cell = row % kTileSide;
    EastWires& wires = grid.west[row / kTileSide];
    set_bit(wires.swap, cell, then.swap);
    set_bit(wires.is_int8, cell, then.is_int8);
    set_bit(wires.valid, cell, then.operand_valid[at] != 0);
    wires.operands[cell] = then.operands[at];
  }
  for (std::size_t col = 0; col < grid.north.size() * kTileSide; ++col) {
    const ArrayInputs& then = inputs_before(col);
    const std::size_t at = col * lanes_.size() + lane;
    const std::size_t cell = col % kTileSide;
    SouthWires& wires = grid.north[col / kTileSide];
    set_bit(grid.loads[col / kTileSide].load, cell, then.load[col] != 0);
    set_bit(grid.loads[col / kTileSide].last, cell, then.load_last);
    set_bit(wires.valid, cell, then.sum_valid[at] != 0);
    wires.weights[cell] = then.weights[col];
    wires.sums[cell] = then.sums[at];
  }
}

// Each column's sum goes into the outputs of the cycle in which it leaves.
void ComposedArray::deskew(std::size_t lane) {
  const std::size_t cols = lanes_[lane].north.size() * kTileSide;
  for (std::size_t col = 0; col < cols; ++col) {
    const SouthWires& wires = lanes_[lane].south(col / kTileSide);
    ArrayOutputs& later = next_outputs_[(now_ + cols - 1 - col) & (next_outputs_.size() - 1)];
    const std::size_t at = col * lanes_.size() + lane;
    later.sum_valid[at] = wires.valid >> col % kTileSide & 1;
    later.sums[at] = wires.sums[col % kTileSide];
  }
}

void ComposedArray::clock(const ArrayInputs& inputs, ArrayOutputs& outputs) {
  if (inputs.reset) {
    ArrayInputs quiet = inputs;
    quiet.swap = false;
    for (auto* valid : {&quiet.load, &quiet.operand_valid, &quiet.sum_valid, &outputs.sum_valid})
      std::ranges::fill(*valid, 0);
    std::ranges::fill(past_inputs_, quiet);
    std::ranges::fill(next_outputs_, outputs);
  }
  const std::size_t slot = now_ & (past_inputs_.size() - 1);
  if (!inputs.reset) past_inputs_[slot] = inputs;
  const bool advances = !inputs.reset && !inputs.stall;
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    skew(lane);
    lanes_[lane].clock(inputs.reset, inputs.stall);
    if (advances) deskew(lane);
  }
  if (!advances) return;
  outputs = next_outputs_[slot];
  ++now_;
}

}  // namespace tvp::cosim
