#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "testbench/corner_values.h"
#include "testbench/design.h"
#include "testbench/fold.h"

namespace tvp::cosim {

// Seeded directed and constrained-random folds, with bubbles, stalls and resets between their rows.
class Stimulus : public FoldSource {
 public:
  // `rows` does not count those that a reset is meant to drop.
  Stimulus(const Features& features, std::uint64_t rows, std::uint64_t seed)
      : features_(features), rows_left_(rows), values_(seed) {}

  std::optional<Fold> next() override;
  void finished(const Fold& fold) override {
    if (on_finished) on_finished(fold);
  }

  std::function<void(const Fold&)> on_finished;

 private:
  std::size_t side(std::size_t most) { return values_.one_in(2) ? most : 1 + values_.below(most); }
  void fill_one_step(Fold& fold, Sums& sums, std::size_t rows, std::optional<int> weight_class);
  void fill_dense(Fold& fold, Sums& sums, std::size_t rows);
  void schedule(Fold& fold, std::size_t rows, bool resets);

  Features features_;
  std::uint64_t rows_left_;
  CornerValues values_;
  std::uint64_t folds_ = 0;
  int sweeps_ = 0;
  Cycles load_free_at_ = 0;
  Cycles stream_free_at_ = 0;
};

}  // namespace tvp::cosim
