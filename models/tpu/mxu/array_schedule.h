#pragma once

#include <cstdint>
#include <vector>

#include "models/tpu/chip_config.h"

namespace tvp {

struct FoldTime {
  std::uint64_t batch, k, n;  // where its weights start in the product
  Cycles load_at;
  Cycles enters;  // its first row
};

// When weights and rows enter a weight-stationary array, fold by fold. A fold is one array-full
// of weights and the rows that stream past it.
//  - Weights shift into the shadow registers one array row a cycle, from the moment the previous
//    fold's first row enters (or, without overlap, once its last row has left).
//  - A fold's rows enter once its weights are in, right behind the previous fold's.
//  - A running sum re-enters only after it has left, so the folds of a command go across the
//    columns first, then along k.
class ArraySchedule {
 public:
  struct Product {
    std::uint64_t batch, m, n, k;
    std::uint64_t rows_per_cycle;
    bool continues_sums;
  };

  explicit ArraySchedule(const MxuConfig& config) : config_(config) {}

  // Returns the cycle at which the last sums have left. The last row cannot enter before
  // `operands_at`. Lists the folds, if asked.
  Cycles run(const Product& product, Cycles start, Cycles operands_at,
             std::vector<FoldTime>* folds = nullptr);
  // When the next weights may start to shift in.
  Cycles load_free_at() const { return load_free_at_; }

 private:
  MxuConfig config_;
  Cycles load_free_at_ = 0;
  Cycles stream_free_at_ = 0;
  std::vector<Cycles> sums_ready_at_;  // of the first row, for each batch and fold of columns
};

}  // namespace tvp
