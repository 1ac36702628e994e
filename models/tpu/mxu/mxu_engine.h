#pragma once

#include <optional>

#include "models/tpu/command/engine.h"
#include "models/tpu/mxu/array_schedule.h"

namespace tvp {

// The sequencer around a systolic array: it feeds a tile's operands from VMEM, and keeps running
// sums in its accumulator buffer from a `first` command to a `last` one.
class MxuEngine : public Engine {
 public:
  explicit MxuEngine(const MxuConfig& config) : config_(config), schedule_(config) {}

  isa::CommandKind kind() const override { return isa::CommandKind::kMatrix; }
  Cycles ready_at(std::size_t /*jobs_running*/) const override {
    return awaits_operands_ ? kNever : schedule_.load_free_at();
  }
  void start(Job& job) override;
  bool execute(Job& job, Cycles now) override;

 private:
  struct Sums {
    std::uint64_t batch, m, n;
    ProductMode mode;
    bool operator==(const Sums&) const = default;
  };

  void multiply(const Job& job, const Sums& shape, std::uint64_t k);

  MxuConfig config_;
  ArraySchedule schedule_;
  bool awaits_operands_ = false;
  std::optional<Sums> open_sums_;
  Buffer accumulators_;
};

}  // namespace tvp
