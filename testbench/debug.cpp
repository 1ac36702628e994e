#include "testbench/debug.h"

#include <algorithm>
#include <utility>

namespace tvp::cosim {
namespace {

constexpr Cycles kCyclesWithoutMismatch = 2000;
constexpr Cycles kCyclesBefore = 200;  // besides a load and a row's way through the array
constexpr Cycles kCyclesAfter = 10;

class OneFold : public FoldSource {
 public:
  explicit OneFold(Fold fold) : fold_(std::move(fold)) {}
  std::optional<Fold> next() override { return std::exchange(fold_, std::nullopt); }

 private:
  std::optional<Fold> fold_;
};

struct Outcome {
  std::uint32_t model, design;
};

// Of the failing column's first `depth` products.
Outcome run_head(const WrongResult& wrong, std::size_t depth, const DesignFactory& fresh_design,
                 const CellRules& rules) {
  const std::unique_ptr<Design> design = fresh_design();
  Fold fold;
  fold.is_int8 = wrong.fold.is_int8;
  fold.depth = depth;
  fold.width = wrong.fold.width;
  fold.weights = wrong.fold.weights;
  fold.operands = wrong.fold.operands;
  fold.sums = wrong.fold.sums;
  fold.enters = {design->features().rows};
  OneFold source(fold);
  run_bench(*design, source, {rules, Compare::kNothing});
  const std::uint32_t model = model_results(fold, rules, 0, 1)[wrong.column];
  return {model, fold.results->empty() ? model : (*fold.results)[wrong.column]};
}

}  // namespace

void locate(Mismatch& mismatch, const DesignFactory& fresh_design, const CellRules& rules) {
  if (!mismatch.result) return;
  WrongResult& wrong = *mismatch.result;
  const Fold& fold = wrong.fold;
  const std::size_t group = rules.products_per_rounding;
  const auto run_steps = [&](std::size_t steps) {
    return run_head(wrong, std::min(steps * group, fold.depth), fresh_design, rules);
  };
  // After `right` steps the two agree on `sum`, and after `parted` they differ.
  std::size_t right = 0;
  std::size_t parted = ceil_div(fold.depth, group);
  std::uint32_t sum = (*fold.sums)[wrong.column];
  Outcome outcome = run_steps(parted);
  if (outcome.model == outcome.design) return;
  while (parted - right > 1) {
    const std::size_t middle = (right + parted) / 2;
    const Outcome there = run_steps(middle);
    if (there.model == there.design) {
      right = middle;
      sum = there.model;
    } else {
      parted = middle;
      outcome = there;
    }
  }
  WrongStep step = {right * group, {}, {}, sum, outcome.model, outcome.design};
  for (std::size_t k = step.row; k < std::min(parted * group, fold.depth); ++k) {
    step.operands.push_back(fold.operands[k]);
    step.weights.push_back(fold.weights[k * fold.width + wrong.column]);
  }
  wrong.step = std::move(step);
}

void record_waves(const std::string& file, const std::optional<Mismatch>& mismatch,
                  const DesignFactory& fresh_design, FoldSource& source, Cycles start,
                  BenchOptions options) {
  const std::unique_ptr<Design> design = fresh_design();
  const Features features = design->features();
  WaveWindow window = {file, start, start + features.rows + kCyclesWithoutMismatch, {}};
  if (mismatch) {
    window.from = mismatch->cycle -
                  std::min(mismatch->cycle, 2 * features.rows + features.cols + kCyclesBefore);
    window.until = mismatch->cycle + kCyclesAfter;
    if (const std::optional<WrongResult>& wrong = mismatch->result) {
      window.cell = {wrong->step ? wrong->step->row : features.rows - 1, wrong->column,
                     wrong->lane};
    }
  }
  options.waves = window;
  run_bench(*design, source, options);
}

}  // namespace tvp::cosim
