#include "testbench/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "models/tpu/chip_config.h"

namespace tvp::cosim {
namespace {

// Cycles that a design may keep the bench waiting.
constexpr Cycles kPatience = 100'000;
// Stands in a column that the design leaves unwritten. No rule gives this NaN.
constexpr std::uint32_t kUnwritten = 0xFFFFDEAD;

class Bench {
 public:
  Bench(Design& design, FoldSource& source, const BenchOptions& options)
      : design_(design),
        source_(source),
        options_(options),
        features_(design.features()),
        latency_(MxuConfig{.rows = features_.rows, .cols = features_.cols}.latency()) {}

  BenchResult run() {
    fetch();
    if (!folds_.empty()) time_ = cycle_ = folds_.front().fold.load_at;
    const Cycles until = options_.waves ? options_.waves->until : kNever;
    try {
      for (Cycles settled = 0; !result_.mismatch && cycle_ < until; ++cycle_) {
        if (folds_.empty() && settled++ == options_.settle) break;
        step();
      }
      for (; result_.mismatch && options_.waves && cycle_ < until; ++cycle_) design_.tick(false);
    } catch (const DesignError& error) {
      fail(error.what());
    }
    return std::move(result_);
  }

 private:
  struct InFlight {
    Fold fold;
    bool is_loaded = false;
    std::vector<Cycles> entered = {};  // on the design's clock, for each row so far
  };

  void fetch() {
    std::optional<Fold> fold = source_.next();
    if (!fold) return;
    for (const Cycles at : std::exchange(fold->stalls, {})) stalls_.insert(at);
    folds_.push_back({std::move(*fold)});
  }

  void fail(std::string what, std::optional<WrongResult> result = std::nullopt) {
    if (!result_.mismatch) result_.mismatch = {std::move(what), cycle_, std::move(result)};
  }

  // In cycles that were not stalled, as the folds count them.
  Cycles now() const { return time_ + lag_; }

  void step() {
    if (options_.waves && !has_waves_ && cycle_ >= options_.waves->from) {
      design_.start_waves(options_.waves->file, cycle_, options_.waves->cell);
      has_waves_ = true;
    }
    if (!stalls_.empty() && *stalls_.begin() <= time_) return stall();
    // A reset drops its own fold alone, and so waits for those before it.
    const bool is_reset_due = std::ranges::any_of(
        folds_, [this](const InFlight& each) { return each.fold.reset_at <= time_; });
    if (is_reset_due && folds_.front().fold.reset_at <= time_) return reset();
    pop_rows();
    const bool is_on_time = push_rows() && !is_reset_due;
    load_weights();
    design_.tick(false);
    // The schedule waits for a design that is slower than the model, and so keeps its gaps.
    ++(is_on_time ? time_ : lag_);
    if ((!is_on_time || awaits_result()) && ++waited_ > kPatience) {
      const char* what = awaits_result()            ? "given no result"
                         : folds_.front().is_loaded ? "refused a row"
                                                    : "refused weights";
      fail(fmt::format("the design has {} for {} cycles, after {} rows", what, kPatience,
                       result_.rows));
    }
  }

  bool awaits_result() const {
    return !folds_.empty() && folds_.front().entered.size() > folds_.front().fold.rows_done();
  }

  void stall() {
    stalls_.erase(stalls_.begin());
    for (auto& [fold, is_loaded, entered] : folds_) {
      if (is_loaded && entered.size() < fold.rows()) fold.stalls.push_back(now());
    }
    design_.tick(true);
  }

  void reset() {
    design_.reset();
    auto& [fold, is_loaded, entered] = folds_.front();
    fold.reset_at = now();
    std::fill(fold.enters.begin() + std::ssize(entered), fold.enters.end(), kNever);
    if (is_loaded) {
      source_.finished(fold);
    } else {
      fetch();
    }
    folds_.pop_front();
    ++time_;
  }

  void pop_rows() {
    for (Sums sums(features_.cols, kUnwritten); !result_.mismatch && design_.pop_row(sums);
         std::ranges::fill(sums, kUnwritten)) {
      if (!awaits_result()) {
        return fail(fmt::format("the design gave a result that no row asked for, after {} rows",
                                result_.rows));
      }
      const Fold& fold = folds_.front().fold;
      if (options_.compare != Compare::kNothing) check(fold, fold.rows_done(), sums);
      if (result_.mismatch) return;
      fold.results->insert(fold.results->end(), sums.data(), sums.data() + fold.width);
      ++result_.rows;
      result_.last_result_at = cycle_;
      waited_ = 0;
      if (fold.rows_done() < fold.rows()) continue;
      source_.finished(fold);
      folds_.pop_front();
    }
    if (options_.compare != Compare::kCycles || !awaits_result()) return;
    const Fold& fold = folds_.front().fold;
    if (now() >= fold.enters[fold.rows_done()] + latency_) {
      fail(fmt::format(
          "a row has not left the design {} cycles after it entered, as it does in the model",
          latency_));
    }
  }

  void check(const Fold& fold, std::size_t row, const Sums& actual) {
    if (options_.compare == Compare::kCycles && now() != fold.enters[row] + latency_) {
      return fail(
          fmt::format("a row left the design {} cycles after it entered, and the model takes {}",
                      now() - fold.enters[row], latency_));
    }
    result_.macs += fold.depth * fold.width;
    const Sums expected = model_results(fold, options_.rules, row, 1);
    const auto [model, design] = std::ranges::mismatch(expected, actual);
    if (model == expected.end()) return;
    const auto lane = std::count(fold.enters.data(), &fold.enters[row], fold.enters[row]);
    Fold alone = fold;
    alone.operands.assign(fold.operands_of(row).begin(), fold.operands_of(row).end());
    alone.sums = std::make_shared<Sums>(fold.sums_of(row).begin(), fold.sums_of(row).end());
    fail("a result differs",
         WrongResult{std::move(alone), static_cast<std::size_t>(model - expected.begin()),
                     static_cast<std::size_t>(lane), folds_.front().entered[row], *model, *design});
  }

  // Returns false if a row is due and cannot enter.
  bool push_rows() {
    for (auto& [fold, is_loaded, entered] : folds_) {
      for (std::size_t row = entered.size(); row < fold.rows(); ++row) {
        if (fold.enters[row] > time_) return true;
        if (!is_loaded || fold.sums->size() < (row + 1) * fold.width) return false;
        if (!design_.push_row({padded_operands(fold, row, features_.rows, options_.rules),
                               padded_sums(fold, row, features_.cols), fold.depth, fold.width,
                               fold.is_int8, row == 0, row + 1 == fold.rows()})) {
          if (options_.compare == Compare::kCycles)
            fail("the design refused a row that the model takes");
          return false;
        }
        fold.enters[row] = now();
        entered.push_back(cycle_);
      }
    }
    return true;
  }

  void load_weights() {
    if (folds_.empty() || folds_.back().is_loaded || folds_.back().fold.load_at > time_) return;
    if (folds_.size() > 1 && folds_[folds_.size() - 2].entered.empty()) return;
    Fold& fold = folds_.back().fold;
    if (design_.load_weights({padded_weights(fold, features_.rows, features_.cols), fold.depth,
                              fold.width, fold.is_int8})) {
      folds_.back().is_loaded = true;
      fold.load_at = now();
      fetch();
    } else if (options_.compare == Compare::kCycles) {
      fail("the design refused weights that the model takes");
    }
  }

  Design& design_;
  FoldSource& source_;
  const BenchOptions& options_;
  Features features_;
  Cycles latency_;
  std::deque<InFlight> folds_;  // only the last may be waiting for its load
  std::multiset<Cycles> stalls_;
  Cycles time_ = 0;   // in the folds' schedule
  Cycles lag_ = 0;    // of the design behind it
  Cycles cycle_ = 0;  // of the design's clock
  Cycles waited_ = 0;
  bool has_waves_ = false;
  BenchResult result_;
};

}  // namespace

BenchResult run_bench(Design& design, FoldSource& source, const BenchOptions& options) {
  return Bench(design, source, options).run();
}

}  // namespace tvp::cosim
