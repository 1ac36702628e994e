// The adapter between the co-verification bench and a systolic array. This header is public.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

namespace tvp::cosim {

struct Features {
  std::size_t rows = 1;  // along k
  std::size_t cols = 1;
  std::size_t lanes = 1;  // rows of operands that it takes in one cycle
  bool has_int8 = true;
  bool can_stall = true;
  bool takes_sums = true;  // or starts every sum at zero
  bool has_bf16 = true;
};

// Values are bit patterns: bf16 and fp32, or int8 in the low byte, under zeros, and int32. Spans
// cover the whole array, and last only for the call. Past `depth` and `width` they hold padding
// that changes no sum.
struct Weights {
  std::span<const std::uint16_t> values;  // [row * cols + col]
  std::size_t depth, width;
  bool is_int8;
};

struct Row {
  std::span<const std::uint16_t> operands;  // one for each array row
  std::span<const std::uint32_t> sums;      // one for each column
  std::size_t depth, width;
  bool is_int8;
  // Of the rows that meet one set of weights. The first one makes the loaded weights take over.
  bool is_first, is_last;
};

struct Cell {
  std::size_t row = 0, col = 0, lane = 0;
};

// Thrown by a design or its adapter to fail the run.
struct DesignError : std::runtime_error {
  using runtime_error::runtime_error;
};

// In each cycle the bench pops results, pushes rows, offers the next weights, and ticks. It repeats
// an offer that is refused. In a stalled cycle it only ticks.
class Design {
 public:
  virtual ~Design() = default;

  virtual Features features() const = 0;
  // Drops all rows and weights. It is called first, and in mid-stream.
  virtual void reset() = 0;
  // Offered once the first row for the previous weights has been taken.
  virtual bool load_weights(const Weights& weights) = 0;
  virtual bool push_row(const Row& row) = 0;
  // Gives each row's results once, in order. Returns false if there are none in this cycle.
  virtual bool pop_row(std::span<std::uint32_t> sums) = 0;
  virtual void tick(bool stall) = 0;

  // VerilatedDesign has these two. Waves start at `cycle`, and must show the given cell.
  virtual void start_waves(const std::string& /*file*/, std::uint64_t /*cycle*/,
                           const Cell& /*cell*/) {}
  virtual void write_coverage(const std::string& /*file*/) {}
};

// An adapter defines this. `wanted` has the size that is asked for, or 0 rows if any will do; a
// design of one size ignores it.
std::unique_ptr<Design> make_design(const Features& wanted);

}  // namespace tvp::cosim
