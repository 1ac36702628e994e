#include "testbench/cosimulation.h"

#include <algorithm>
#include <utility>

#include "models/tpu/command/engine.h"
#include "support/input_error.h"
#include "testbench/command_folds.h"

namespace tvp::cosim {

Features features_of(const MxuConfig& config) {
  return {config.rows, config.cols,
          std::max(config.bf16_rows_per_cycle, config.int8_rows_per_cycle)};
}

DesignFactory designs_of(const Features& wanted) {
  return [wanted] {
    std::unique_ptr<Design> design = make_design(wanted);
    const Features has = design->features();
    require(has.rows > 0 && has.cols > 0 && has.lanes > 0,
            "the design's adapter gives it no rows, columns or lanes");
    require(wanted.rows == 0 || (has.rows == wanted.rows && has.cols == wanted.cols),
            "the design is {0}x{1}, and the platform's MXU is {2}x{3}; use --set mxu.rows={0} "
            "--set mxu.cols={1}",
            has.rows, has.cols, wanted.rows, wanted.cols);
    design->reset();
    return design;
  };
}

Cosimulation::Cosimulation(const MxuConfig& config, Options options)
    : config_(config),
      options_(std::move(options)),
      fresh_design_(designs_of(features_of(config))),
      design_(options_.compare ? fresh_design_() : nullptr),
      vectors_(config.rows, config.cols, config.numerics) {}

void Cosimulation::dump(const ArrayWork& work) {
  CommandFolds folds(work, config_);
  while (const std::optional<Fold> fold = folds.next()) {
    *fold->results = model_results(*fold, config_.numerics, 0, fold->rows());
    vectors_.add(*fold);
  }
}

void Cosimulation::check_supported(const ArrayWork& work) const {
  const Features has = design_->features();
  const auto check = [](bool holds, const char* cause) {
    if (!holds) throw CommandError(cause, Fault::Kind::kBadInput);
  };
  check(has.has_int8 || work.product.mode != ProductMode::kInt8, "the design has no int8");
  check(has.takes_sums || (work.first && work.folds.back().k == 0),
        "the design takes no sums, so a product's k may not pass mxu.rows");
}

Cycles Cosimulation::multiply(const ArrayWork& work) {
  if (work.layer == options_.dumped_layer) dump(work);
  if (!design_ || mismatch_) {
    accumulate_product(work.product, work.sums, work.first);
    return work.done_at;
  }
  check_supported(work);
  const BenchOptions bench = {config_.numerics, options_.compare.value()};
  CommandFolds folds(work, config_);
  BenchResult result = run_bench(*design_, folds, bench);
  macs_compared_ += result.macs;
  mismatch_ = std::move(result.mismatch);
  if (mismatch_) locate(*mismatch_, fresh_design_, config_.numerics);
  if (!options_.waves.empty() && (!std::exchange(has_waves_, true) || mismatch_)) {
    CommandFolds again(work, config_);
    record_waves(options_.waves, mismatch_, fresh_design_, again, work.folds[0].load_at, bench);
  }
  if (mismatch_) {
    throw CommandError(mismatch_->message(), Fault::Kind::kMismatch);
  }
  folds.store_results();
  return bench.compare == Compare::kValues ? work.done_at : result.last_result_at;
}

}  // namespace tvp::cosim
