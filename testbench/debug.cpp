#include "testbench/debug.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "support/forked_jobs.h"

namespace tvp::cosim {
namespace {

constexpr Cycles kCyclesWithoutMismatch = 2000;
constexpr Cycles kCyclesBefore = 200;  // besides a load and a row's way through the array
constexpr Cycles kCyclesAfter = 10;

struct Outcome {
  std::uint32_t model, design;
};

// Runs the first `depth` products of a one-row fold, in the lane that failed.
Outcome run_head(const Fold& row, std::size_t depth, const WrongResult& wrong,
                 const DesignFactory& fresh_design, const CellRules& rules) {
  const std::unique_ptr<Design> design = fresh_design();
  Fold fold;
  fold.is_int8 = row.is_int8;
  fold.depth = depth;
  fold.width = row.width;
  fold.weights = row.weights;
  Sums sums;
  for (std::size_t lane = 0; lane <= wrong.lane; ++lane) {
    fold.operands.insert(fold.operands.end(), row.operands.data(), row.operands.data() + depth);
    sums.insert(sums.end(), row.sums->begin(), row.sums->end());
    fold.enters.push_back(design->features().rows);
  }
  fold.sums = std::make_shared<Sums>(std::move(sums));
  FoldList source({fold});
  run_bench(*design, source, {rules, Compare::kNothing});
  const std::uint32_t model = model_results(fold, rules, 0, 1)[wrong.column];
  return {model, fold.rows_done() < fold.rows()
                     ? model
                     : (*fold.results)[wrong.lane * fold.width + wrong.column]};
}

// The search sees a cell's result only through the cells below it.
bool passes_unchanged(std::uint32_t sum, const WrongResult& wrong,
                      const DesignFactory& fresh_design, const CellRules& rules) {
  Fold idle = wrong.fold;
  std::ranges::fill(idle.weights, 0);
  std::ranges::fill(idle.operands, rules.idle_operand(idle.is_int8));
  idle.sums = std::make_shared<Sums>(idle.width, sum);
  const Outcome outcome = run_head(idle, 1, wrong, fresh_design, rules);
  return outcome.model == outcome.design;
}

}  // namespace

void locate(Mismatch& mismatch, const DesignFactory& fresh_design, const CellRules& rules) {
  if (!mismatch.result) return;
  WrongResult& wrong = *mismatch.result;
  const Fold& fold = wrong.fold;
  if (fold.depth == 0) {
    wrong.why_no_step = "no array row is in use, so the sum should pass unchanged";
    return;
  }
  const std::size_t group = rules.products_per_rounding;
  const auto run_steps = [&](std::size_t steps) {
    return run_head(fold, std::min(steps * group, fold.depth), wrong, fresh_design, rules);
  };
  // After `right` steps the two agree on `sum`, and after `parted` they differ.
  std::size_t right = 0;
  std::size_t parted = ceil_div(fold.depth, group);
  std::uint32_t sum = (*fold.sums)[wrong.column];
  Outcome outcome = run_steps(parted);
  if (outcome.model == outcome.design) {
    wrong.why_no_step = "this row is right when it runs alone, so look at the control around it";
    return;
  }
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
  if (!passes_unchanged(outcome.model, wrong, fresh_design, rules)) {
    wrong.why_no_step =
        "this column changes a sum even when it adds nothing, so any of its cells may be at fault";
    return;
  }
  WrongStep step = {right * group, {}, {}, sum, outcome.model, outcome.design};
  for (std::size_t k = step.row; k < std::min(parted * group, fold.depth); ++k) {
    step.operands.push_back(fold.operands[k]);
    step.weights.push_back(fold.weights[k * fold.width + wrong.column]);
  }
  wrong.step = std::move(step);
}

void record_waves(const std::string& file, const std::optional<Mismatch>& mismatch,
                  std::unique_ptr<Design> design, FoldSource& source, Cycles start,
                  BenchOptions options) {
  const Features features = design->features();
  WaveWindow window = {file, start, start + features.rows + kCyclesWithoutMismatch, {}};
  if (mismatch) {
    const Cycles first = mismatch->result ? mismatch->result->entered : mismatch->cycle;
    window.from = first - std::min(first, 2 * features.rows + features.cols + kCyclesBefore);
    window.until = mismatch->cycle + kCyclesAfter;
    if (const std::optional<WrongResult>& wrong = mismatch->result) {
      window.cell = {wrong->step ? wrong->step->row : features.rows - 1, wrong->column,
                     wrong->lane};
    }
  }
  options.waves = window;
  // On a full disk, the FST library may crash or call exit(), so it gets a process of its own.
  ForkedJobs writer([&](std::size_t) {
    run_bench(*design, source, options);
    design = nullptr;  // which closes the file
    return "";
  });
  writer.start(0);
  std::optional<ForkedJobs::Ended> ended;
  while (!ended) ended = writer.collect(true);
  if (ended->status != ForkedJobs::Ended::kReturned) std::ofstream(file, std::ios::trunc).close();
}

}  // namespace tvp::cosim
