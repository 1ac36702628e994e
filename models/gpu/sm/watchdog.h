#pragma once

#include "models/gpu/sm/warp.h"

namespace tvp::gpu {

// Proves that a kernel will never end. It watches once no warp has ended for a while, and stops
// when memory changes. A warp is stuck if it has waited at a barrier throughout, or if all that
// steers it has come back to the same values.
class Watchdog {
 public:
  static constexpr Cycles kShortestPeriod = 20'000;

  explicit Watchdog(const Kernel& kernel) : code_(kernel.code), rows_(kernel.rows) {}

  bool is_watching() const { return is_watching_; }
  void note_progress() { is_watching_ = is_quiet_ = false; }
  // Before each instruction, while it watches.
  void observe(Warp& warp);

  bool is_stuck(const Warp& warp) const;
  // Returns the length of the next. Each warp's `loops` must be cleared too.
  Cycles end_period();

 private:
  void find_steering_rows();

  const std::vector<Instruction>& code_;
  std::uint64_t rows_;
  bool is_watching_ = false, is_quiet_ = false;
  Cycles period_ = kShortestPeriod;
  std::vector<bool> has_run_;
  bool has_new_code_ = true, reads_clock_ = false;
  std::vector<Row> steering_;
};

}  // namespace tvp::gpu
