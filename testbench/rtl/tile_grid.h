#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tvp::cosim {

// Of rtl/mxu/systolic_tile.sv as it is built, with one lane. A byte holds an edge's valid bits.
inline constexpr std::size_t kTileSide = 8;

// What crosses a tile's edge going east, and going south.
struct EastWires {
  std::uint8_t swap = 0, is_int8 = 0, valid = 0;
  std::array<std::uint16_t, kTileSide> operands{};

  bool is_active() const { return (swap | valid) != 0; }
};

struct SouthWires {
  std::uint8_t valid = 0;
  std::array<std::uint16_t, kTileSide> weights{};
  std::array<std::uint32_t, kTileSide> sums{};
};

// One lane of a large array: Verilated tiles, wired side by side.
//
// A tile with no load, swap or valid bit at its inputs or in its registers would change nothing
// that is ever read. So it is not clocked, and not even built before its first work.
class TileGrid {
 public:
  struct Loads {
    std::uint8_t load = 0, last = 0;
  };

  TileGrid(std::size_t tile_rows, std::size_t tile_cols);
  TileGrid(TileGrid&&) noexcept;
  ~TileGrid();

  // The inputs, for each tile along an edge. A load reaches its whole column at once.
  std::vector<EastWires> west;
  std::vector<SouthWires> north;
  std::vector<Loads> loads;

  void clock(bool resets, bool stalls);
  const SouthWires& south(std::size_t tile_col) const;
  void start_waves(const std::string& file, std::uint64_t cycle, std::size_t tile_row,
                   std::size_t tile_col);
  std::uint64_t tile_cycles() const { return tile_cycles_; }

 private:
  struct Tile;

  void wake(std::size_t index) { awake_[index / 64] |= std::uint64_t{1} << index % 64; }
  Tile& built(std::size_t index);
  void clock_tile(std::size_t index, bool resets, bool stalls);

  std::size_t cols_;
  std::vector<std::unique_ptr<Tile>> tiles_;
  std::vector<std::uint64_t> awake_, clocked_;  // a bit for each tile
  std::uint64_t tile_cycles_ = 0;
};

}  // namespace tvp::cosim
