#pragma once

#include <algorithm>
#include <cstdint>

#include "models/numerics/matrix_product.h"
#include "support/arithmetic.h"

// The shape and timing of a matrix unit, as plain values. docs/platforms.md describes each.
namespace tvp {

// What stays in the array: the weights B, the sums C, or the inputs A.
enum class Dataflow : std::uint8_t { kWeightStationary, kOutputStationary, kInputStationary };

// A product's sizes, by where they go on the array.
template <class T>
struct Mapping {
  T on_rows, on_cols, streamed;
};

// The folds of one product, and the time that each takes. A fold is one array-full of stationary
// operands, and the rows that stream past it. The MXU's schedule and the compiler's estimates both
// take their terms from here.
struct Folds {
  std::uint64_t along_rows, along_cols;
  std::uint64_t streamed;  // rows, in each
  Cycles stream;           // in which those enter
  Cycles shift;            // in which an array-full moves in or out
  Cycles load;             // before the first row: a shift, or none if the sums start in the cells
  Cycles swap;             // between two streams
  Cycles latency;
  bool overlaps;

  std::uint64_t count() const { return along_rows * along_cols; }
  // From the start of a fold's load until its last sums have left.
  Cycles alone() const { return load + stream + latency; }
  // From one fold to the next, if neither waits for sums or operands.
  Cycles period() const { return overlaps ? std::max(shift, stream + swap) : alone(); }
};

struct MxuConfig {
  std::uint64_t count = 0;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t bf16_rows_per_cycle = 0;
  std::uint64_t int8_rows_per_cycle = 0;
  std::uint64_t accumulator_size = 0;
  bool overlap = true;
  CellRules numerics = {};
  Dataflow dataflow = Dataflow::kWeightStationary;
  std::uint64_t fp8_rows_per_cycle = 1;
  std::uint64_t weight_rows_per_cycle = 1;
  Cycles swap_latency = 0;
  Cycles set_latency = 0;

  // From a row entering the array to its sums being available.
  Cycles systolic_latency() const { return rows + cols - 1; }
  Cycles latency() const { return set_latency == 0 ? systolic_latency() : set_latency; }
  // To shift an array-full in or out.
  Cycles load_cycles() const { return ceil_div(rows, weight_rows_per_cycle); }
  std::uint64_t rows_per_cycle(ProductMode mode) const {
    return mode == ProductMode::kInt8  ? int8_rows_per_cycle
           : mode == ProductMode::kFp8 ? fp8_rows_per_cycle
                                       : bf16_rows_per_cycle;
  }
  template <class T>
  Mapping<T> map(T m, T n, T k) const {
    if (dataflow == Dataflow::kOutputStationary) return {m, n, k};
    return dataflow == Dataflow::kInputStationary ? Mapping<T>{k, m, n} : Mapping<T>{k, n, m};
  }
  // `k` counts each pass of a product that takes several.
  Folds folds_of(std::uint64_t m, std::uint64_t n, std::uint64_t k,
                 std::uint64_t rows_a_cycle) const {
    const auto [on_rows, on_cols, streamed] = map(m, n, k);
    return {.along_rows = ceil_div(on_rows, rows),
            .along_cols = ceil_div(on_cols, cols),
            .streamed = streamed,
            .stream = ceil_div(streamed, rows_a_cycle),
            .shift = load_cycles(),
            .load = dataflow == Dataflow::kOutputStationary ? 0 : load_cycles(),
            .swap = swap_latency,
            .latency = latency(),
            .overlaps = overlap};
  }
};

}  // namespace tvp
