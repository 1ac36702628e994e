#include "testbench/rtl/tile_grid.h"

#include <Vtile.h>

#include <bit>
#include <cstring>
#include <utility>

#include "testbench/verilated_design.h"

namespace tvp::cosim {
namespace {

constexpr EastWires kQuietEast;
constexpr SouthWires kQuietSouth;

template <class To, class From>
void connect(To& to, const From& from) {
  static_assert(sizeof to == sizeof from);
  std::memcpy(&to, &from, sizeof to);
}

}  // namespace

struct TileGrid::Tile {
  Simulator<Vtile> model;
  EastWires east;
  SouthWires south;
  std::size_t cycles_to_drain = 0;
  bool has_waves = false;
};

TileGrid::TileGrid(std::size_t tile_rows, std::size_t tile_cols)
    : west(tile_rows),
      north(tile_cols),
      loads(tile_cols),
      cols_(tile_cols),
      tiles_(tile_rows * tile_cols),
      awake_(tiles_.size() / 64 + 1),
      clocked_(awake_.size()) {}

TileGrid::TileGrid(TileGrid&&) noexcept = default;
TileGrid::~TileGrid() = default;

TileGrid::Tile& TileGrid::built(std::size_t index) {
  if (!tiles_[index]) {
    tiles_[index] = std::make_unique<Tile>();
    Simulator<Vtile>& model = tiles_[index]->model;
    model->rst_ni = model->stall_i = model->swap_i = model->operand_valid_i = 0;
    // Until the random bits that no reset clears have left.
    for (std::size_t i = 0; i < kTileSide; ++i) model.cycle(model->clk_i);
  }
  return *tiles_[index];
}

const SouthWires& TileGrid::south(std::size_t tile_col) const {
  const std::unique_ptr<Tile>& tile = tiles_[tiles_.size() - cols_ + tile_col];
  return tile ? tile->south : kQuietSouth;
}

void TileGrid::start_waves(const std::string& file, std::uint64_t cycle, std::size_t tile_row,
                           std::size_t tile_col) {
  const std::size_t index = tile_row * cols_ + tile_col;
  built(index).model.start_waves(file, cycle);
  built(index).has_waves = true;
  wake(index);
}

void TileGrid::clock_tile(std::size_t index, bool resets, bool stalls) {
  const std::size_t row = index / cols_;
  const std::size_t col = index % cols_;
  const EastWires& left = col == 0            ? west[row]
                          : tiles_[index - 1] ? tiles_[index - 1]->east
                                              : kQuietEast;
  const SouthWires& above = row == 0                ? north[col]
                            : tiles_[index - cols_] ? tiles_[index - cols_]->south
                                                    : kQuietSouth;
  Tile& tile = built(index);
  Simulator<Vtile>& model = tile.model;
  model->rst_ni = !resets;
  model->stall_i = stalls;
  model->load_i = loads[col].load;
  model->load_last_i = loads[col].last;
  model->swap_i = left.swap;
  model->int8_i = left.is_int8;
  model->operand_valid_i = left.valid;
  model->sum_valid_i = above.valid;
  connect(model->operand_i, left.operands);
  connect(model->weight_i, above.weights);
  connect(model->sum_i, above.sums);
  model.cycle(model->clk_i);
  ++tile_cycles_;
  tile.east.swap = model->swap_o;
  tile.east.is_int8 = model->int8_o;
  tile.east.valid = model->operand_valid_o;
  tile.south.valid = model->sum_valid_o;
  connect(tile.east.operands, model->operand_o);
  connect(tile.south.weights, model->weight_o);
  connect(tile.south.sums, model->sum_o);

  if (left.is_active() || above.valid != 0) {
    tile.cycles_to_drain = kTileSide;
  } else if (!stalls && tile.cycles_to_drain > 0) {
    --tile.cycles_to_drain;
  }
  if (tile.cycles_to_drain > 0 || tile.has_waves) wake(index);
  if (tile.east.is_active() && col + 1 < cols_) wake(index + 1);
  if (tile.south.valid != 0 && index + cols_ < tiles_.size()) wake(index + cols_);
}

void TileGrid::clock(bool resets, bool stalls) {
  for (std::size_t row = 0; row < west.size(); ++row) {
    if (west[row].is_active()) wake(row * cols_);
  }
  for (std::size_t col = 0; col < cols_; ++col) {
    if (north[col].valid != 0) wake(col);
    for (std::size_t index = col; loads[col].load != 0 && index < tiles_.size(); index += cols_)
      wake(index);
  }
  for (std::size_t index = 0; resets && index < tiles_.size(); ++index) {
    if (tiles_[index]) wake(index);
  }
  // From the last tile to the first, so that each sees its neighbours' outputs from before the
  // edge.
  clocked_.swap(awake_);
  for (std::size_t word = clocked_.size(); word-- > 0;) {
    for (std::uint64_t& bits = clocked_[word]; bits != 0; bits ^= std::bit_floor(bits)) {
      clock_tile(64 * word + std::bit_width(bits) - 1, resets, stalls);
    }
  }
}

}  // namespace tvp::cosim
