#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/numerics/cell_rules.h"
#include "support/arithmetic.h"

namespace tvp::cosim {

using Sums = std::vector<std::uint32_t>;  // [row][width]

// One set of weights, the rows that meet it, and when the model takes them. Stalled cycles are not
// counted in these times.
struct Fold {
  bool is_int8 = false;
  std::size_t depth = 0;
  std::size_t width = 0;
  std::vector<std::uint16_t> weights;   // [depth][width]
  std::vector<std::uint16_t> operands;  // [row][depth]
  // These may be an earlier fold's results, which grow as its rows leave.
  std::shared_ptr<const Sums> sums;
  std::shared_ptr<Sums> results = std::make_shared<Sums>();

  Cycles load_at = 0;
  std::vector<Cycles> enters;  // for each row
  std::vector<Cycles> stalls;  // each entry is one stalled cycle, before that one
  Cycles reset_at = kNever;

  std::size_t rows() const { return enters.size(); }
  std::size_t rows_done() const { return results->size() / width; }
  std::span<const std::uint16_t> operands_of(std::size_t row) const {
    return std::span(operands).subspan(row * depth, depth);
  }
  std::span<const std::uint32_t> sums_of(std::size_t row) const {
    return std::span(*sums).subspan(row * width, width);
  }
};

// Folds in the order in which the array takes them.
class FoldSource {
 public:
  virtual ~FoldSource() = default;
  virtual std::optional<Fold> next() = 0;
  // Its last row has left, or a reset has dropped it. Its times are now those that the design kept.
  virtual void finished(const Fold& /*fold*/) {}
};

class FoldList : public FoldSource {
 public:
  explicit FoldList(std::vector<Fold> folds) : folds_(std::move(folds)) {}
  std::optional<Fold> next() override {
    return next_ < folds_.size() ? std::optional(folds_[next_++]) : std::nullopt;
  }

 private:
  std::vector<Fold> folds_;
  std::size_t next_ = 0;
};

// The model's results for some of a fold's rows, from the kernel that `mxu.model: tlm` runs.
Sums model_results(const Fold& fold, const CellRules& rules, std::size_t first_row,
                   std::size_t rows);

// For a whole array of this many rows and columns.
std::vector<std::uint16_t> padded_weights(const Fold& fold, std::size_t rows, std::size_t cols);
std::vector<std::uint16_t> padded_operands(const Fold& fold, std::size_t row, std::size_t rows,
                                           const CellRules& rules);
Sums padded_sums(const Fold& fold, std::size_t row, std::size_t cols);

}  // namespace tvp::cosim
