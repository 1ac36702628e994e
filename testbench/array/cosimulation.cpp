#include "testbench/array/cosimulation.h"

#include <algorithm>
#include <utility>

#include "models/tpu/command/engine.h"
#include "support/input_error.h"
#include "testbench/array/array_bench.h"
#include "testbench/array/array_designs.h"
#include "testbench/array/fold_items.h"

namespace tvp::cosim {
namespace {

// Folds that have run before, and then new ones.
class RepeatedFirst : public FoldSource {
 public:
  RepeatedFirst(std::deque<Fold> earlier, FoldSource& later)
      : earlier_(std::move(earlier)), later_(later) {}

  std::optional<Fold> next() override {
    if (earlier_.empty()) return later_.next();
    Fold fold = earlier_.front().again();
    fold.is_repeated = true;
    earlier_.pop_front();
    return fold;
  }

 private:
  std::deque<Fold> earlier_;
  FoldSource& later_;
};

FoldList again(const std::vector<Fold>& folds) {
  std::vector<Fold> copies(folds.size());
  std::ranges::transform(folds, copies.begin(), &Fold::again);
  return FoldList(std::move(copies));
}

}  // namespace

Cosimulation::Cosimulation(const Platform& platform, Options options)
    : platform_(platform),
      config_(platform.chip.mxu),
      options_(std::move(options)),
      // The idle cycles let a design's pauses end before the next command.
      bench_{config_.numerics, timing_of(config_), options_.compare.value_or(Compare::kNothing),
             std::max(config_.swap_latency, config_.load_cycles())},
      vectors_(config_.rows, config_.cols, config_.numerics) {
  const bool holds_sums = config_.dataflow == Dataflow::kOutputStationary;
  if (options_.dumped_layer) VectorFiles::check_dataflow(holds_sums);
  if (options_.compare) array_with(config_.bf16_rows_per_cycle);
}

Cosimulation::Array& Cosimulation::array_with(std::size_t lanes) {
  if (!arrays_.contains(lanes)) {
    DesignFactory fresh = designs_of(features_of(config_, lanes));
    std::unique_ptr<Design> design = fresh();
    arrays_.emplace(lanes, Array{std::move(fresh), std::move(design)});
  }
  return arrays_.at(lanes);
}

void Cosimulation::dump(const ArrayWork& work) {
  SumsTimes unused;
  CommandFolds folds(work, config_, true, unused);
  while (const std::optional<Fold> fold = folds.next()) {
    *fold->results = model_results(*fold, config_.numerics, 0, fold->rows);
    vectors_.add(*fold);
  }
}

void Cosimulation::check_supported(const ArrayWork& work, const Features& has) const {
  const auto check = [](bool holds, const std::string& cause) {
    if (!holds) throw CommandError(cause, Fault::Kind::kBadInput);
  };
  const ProductMode mode = work.product.mode;
  check(mode == ProductMode::kInt8 ? has.has_int8
                                   : has.has_bf16 || (mode == ProductMode::kFp8 && has.has_fp8),
        fmt::format("the design has no {}; run gemm: or a topology on it with --precision {}",
                    cell_type_of(mode),
                    has.has_bf16   ? "bf16"
                    : has.has_int8 ? "int8"
                                   : "fp8"));
  check(bench_.compare != Compare::kCycles || has.lanes >= config_.rows_per_cycle(mode),
        fmt::format("the design takes {0} rows a cycle; use --set mxu.rows_per_cycle.{1}={0}, or "
                    "--compare values",
                    has.lanes, cell_type_of(mode)));
  if (has.is_output_stationary) {
    check(has.takes_sums || work.first || work.folds.size() == 1,
          "the design loads no sums, and this product's k is cut into several commands; a larger "
          "vmem.size may keep it whole");
  } else {
    check(has.takes_sums || (work.first && work.folds.back().row == 0),
          "the design takes no sums, so a product's k may not pass mxu.rows");
  }
}

void Cosimulation::forget_folds_before(Cycles cycle, Mxu& mxu) const {
  for (; !mxu.in_flight.empty(); mxu.in_flight.pop_front()) {
    const Fold& oldest = mxu.in_flight.front();
    if (std::max(oldest.left_at.back(), oldest.offers.back().taken_at + bench_.settle) >= cycle)
      return;
  }
}

void Cosimulation::record(const Array& array, const std::vector<Fold>& folds,
                          const std::optional<Mismatch>& mismatch) const {
  std::unique_ptr<Design> design = array.fresh();
  BenchOptions unchecked = bench_;
  unchecked.compare = Compare::kNothing;
  for (const std::vector<Fold>& earlier : array.history) {
    FoldList list = again(earlier);
    run_bench(*design, list, unchecked);
  }
  const Fold& first = folds.front();
  FoldList list = again(folds);
  record_waves(options_.waves, mismatch, std::move(design), list,
               std::max(first.load.not_before, first.offers[0].not_before), bench_);
}

void Cosimulation::fail(Array& array, Mismatch mismatch, std::vector<Fold> recent,
                        const std::vector<Fold>& whole_run) {
  locate(mismatch, array.fresh, bench_);
  if (!options_.waves.empty()) record(array, whole_run, mismatch);
  const Features features = array.design->features();
  recent_ = {"mxu", bench_.compare, array_settings(platform_, features, config_.latency()),
             items_of(folds_that_show(mismatch, std::move(recent), array.fresh, bench_), features)};
  failure_ = described(mismatch);
  throw CommandError(mismatch.failure.message(), Fault::Kind::kMismatch);
}

ArrayTimes Cosimulation::run(const ArrayWork& work, Mxu& mxu, FoldSource& folds) {
  std::size_t lanes = config_.rows_per_cycle(work.product.mode);
  for (const Fold& fold : mxu.in_flight) lanes = std::max(lanes, fold.lanes);
  Array& array = array_with(lanes);
  RepeatedFirst source(std::exchange(mxu.in_flight, {}), folds);
  std::vector<Fold> whole_run;
  source.on_finished = [&](const Fold& fold) {
    if (!fold.is_repeated && folds.on_finished) folds.on_finished(fold);
    if (!options_.waves.empty()) whole_run.push_back(fold);
    forget_folds_before(fold.offers.front().taken_at, mxu);
    mxu.in_flight.push_back(fold);
  };
  BenchResult result = run_bench(*array.design, source, bench_);
  macs_compared_ += result.macs;
  const bool is_first_run = !std::exchange(has_run_, true);
  if (!result.mismatch && bench_.compare == Compare::kCycles &&
      result.last_result_at != work.times.done_at) {
    result.mismatch = Mismatch{
        {FailureKind::kTiming,
         fmt::format("the command has ended, and the model's ends on cycle {}", work.times.done_at),
         result.last_result_at}};
  }
  if (result.mismatch) {
    std::vector<Fold> recent(mxu.in_flight.begin(), mxu.in_flight.end());
    std::ranges::copy(result.unfinished, std::back_inserter(recent));
    std::ranges::copy(result.unfinished, std::back_inserter(whole_run));
    fail(array, std::move(*result.mismatch), std::move(recent), whole_run);
  }
  if (!options_.waves.empty()) {
    if (is_first_run) record(array, whole_run, std::nullopt);
    array.history.push_back(std::move(whole_run));
  }
  const std::vector<Offer>& last = mxu.in_flight.back().offers;
  return {result.last_result_at, config_.overlap ? last.front().taken_at : result.last_result_at,
          last.back().taken_at + 1};
}

ArrayTimes Cosimulation::multiply(const ArrayWork& work) {
  if (work.layer == options_.dumped_layer) dump(work);
  if (!options_.compare || failure_) {
    accumulate_product(work.product, work.sums, work.first);
    return work.times;
  }
  check_supported(work, array_with(config_.rows_per_cycle(work.product.mode)).design->features());
  Mxu& mxu = mxus_[work.mxu];
  if (work.first) {
    mxu.held_steps.clear();
    mxu.left_at.clear();
  }
  if (mxu.held_steps.empty()) forget_folds_before(work.start, mxu);
  const bool stays = config_.dataflow == Dataflow::kOutputStationary && work.folds.size() == 1;
  CommandFolds folds(work, config_, bench_.compare == Compare::kCycles, mxu.left_at);
  if (!stays) {
    folds.on_finished = [&](const Fold& fold) { folds.note_times(fold); };
    const ArrayTimes times = run(work, mxu, folds);
    folds.store_results();
    return times;
  }

  // No sums leave until the last command, so the design gets all the steps then.
  Fold& steps = mxu.held_steps.emplace_back(folds.next().value());
  // Sums that a checkpoint brought were in the cells already.
  const Cycles enters = work.folds[0].enters;
  if (steps.continues) steps.load.not_before = enters - std::min(enters, config_.load_cycles());
  // The commands before have kept the model's times. Offered any sooner, this one's steps would
  // fill the lanes that their last cycle left empty, and no cycle holds two commands.
  if (mxu.held_steps.size() > 1) steps.offers.front().not_before = enters;
  if (!work.last) return work.times;
  FoldList whole({joined_steps(mxu.held_steps)});
  const bool was_held = std::exchange(mxu.held_steps, {}).size() > 1;
  ArrayTimes times = run(work, mxu, whole);
  if (was_held && config_.overlap) times.load_free_at = work.times.load_free_at;
  folds.store_results();
  return times;
}

}  // namespace tvp::cosim
