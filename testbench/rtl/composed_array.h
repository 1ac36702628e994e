#pragma once

#include <vector>

#include "testbench/rtl/array_adapter.h"
#include "testbench/rtl/tile_grid.h"

namespace tvp::cosim {

// rtl/mxu/systolic_array.sv at any size whose sides are multiples of a tile's, with no rebuild.
// Lanes share nothing but weights, so each is a grid of its own. The skew registers are ring
// buffers.
class ComposedArray : public ArrayAdapter {
 public:
  explicit ComposedArray(const Features& features);

  // Of the tile that holds the cell.
  void start_waves(const std::string& file, std::uint64_t cycle, const Cell& cell) override;
  // How many cells have been clocked, over all cycles.
  std::uint64_t cell_cycles() const;

 protected:
  void clock(const ArrayInputs& inputs, ArrayOutputs& outputs) override;

 private:
  const ArrayInputs& inputs_before(std::size_t cycles) const;
  void skew(std::size_t lane);
  void deskew(std::size_t lane);

  std::vector<TileGrid> lanes_;
  std::vector<ArrayInputs> past_inputs_;
  std::vector<ArrayOutputs> next_outputs_;
  std::size_t now_ = 0;
};

}  // namespace tvp::cosim
