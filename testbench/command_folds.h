#pragma once

#include <map>
#include <memory>
#include <optional>

#include "models/tpu/chip_config.h"
#include "models/tpu/mxu/array_backend.h"
#include "testbench/fold.h"

namespace tvp::cosim {

// One MXU command, as the folds that its sequencer scheduled. Each fold takes the results of the
// one before it in k.
class CommandFolds : public FoldSource {
 public:
  CommandFolds(const ArrayWork& work, const MxuConfig& config) : work_(work), config_(config) {}

  std::optional<Fold> next() override;
  void finished(const Fold& fold) override {
    if (kept != nullptr) kept->push_back(fold);
  }
  // Once every fold has its results, puts them into the accumulator buffer.
  void store_results() const;

  // A design is a plain systolic array. Where the platform loads weights faster or has less
  // latency, the folds wait for the design. Where it has more, the design's results are early.
  // This turns the cycle of the design's last result into the platform's.
  Cycles on_platform(Cycles last_result_at) const {
    return last_result_at + config_.latency() - config_.systolic_latency() - delay_;
  }
  bool has_waited() const { return delay_ > 0; }

  std::vector<Fold>* kept = nullptr;  // receives the finished folds

 private:
  using Place = std::pair<std::uint64_t, std::uint64_t>;  // batch, and first column

  std::byte* accumulator(const Place& place, std::size_t row) const;

  const ArrayWork& work_;
  const MxuConfig& config_;
  std::size_t next_ = 0;
  Cycles delay_ = 0, last_enters_ = 0;
  CellOperands operands_;  // of the current batch
  std::map<Place, std::shared_ptr<const Sums>> latest_;
  std::map<Place, Cycles> sums_ready_at_;
};

}  // namespace tvp::cosim
