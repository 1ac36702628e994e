#include "models/gpu/sm/watchdog.h"

#include "support/arithmetic.h"

namespace tvp::gpu {

void Watchdog::observe(Warp& warp) {
  const std::uint32_t pc = warp.paths.current().pc;
  has_new_code_ = has_new_code_ || !has_run_[pc];
  has_run_[pc] = true;
  LoopFinder& loops = warp.loops;
  loops.has_issued = true;
  if (loops.has_looped || code_[pc].kind != Kind::kBranch ||
      std::ranges::min(code_[pc].targets) > pc)
    return;

  std::uint64_t hash = warp.paths.patience_used + 1;
  const auto mix = [&](std::uint64_t value) {
    hash = std::rotl((hash ^ value) * kGoldenRatio, 29);
  };
  for (const Paths::Path& path : warp.paths.all()) mix(std::uint64_t{path.pc} << 32 | path.lanes);
  for (const Row row : steering_) std::ranges::for_each(warp.registers[row], mix);
  loops.has_looped = hash == loops.saved;
  if (std::has_single_bit(++loops.steps)) loops.saved = hash;
}

bool Watchdog::is_stuck(const Warp& warp) const {
  return is_watching_ && !has_new_code_ && !reads_clock_ &&
         (warp.loops.has_issued ? warp.loops.has_looped : warp.next == nullptr);
}

// Those that reach a branch, an address or memory, through the instructions that have run.
void Watchdog::find_steering_rows() {
  std::vector<bool> steers(rows_);
  steering_.clear();
  for (std::size_t known = kNever; std::exchange(known, steering_.size()) != steering_.size();) {
    for (std::size_t pc = code_.size(); pc-- > 0;) {
      const Instruction& instruction = code_[pc];
      const bool only_computes = instruction.kind <= Kind::kSpecial ||
                                 instruction.kind == Kind::kProduct ||
                                 instruction.kind == Kind::kSleep;
      if (!has_run_[pc] || (only_computes && std::ranges::none_of(instruction.writes, [&](Row row) {
                              return steers[row];
                            })))
        continue;
      reads_clock_ = reads_clock_ ||
                     (instruction.kind == Kind::kSpecial && instruction.special >= Special::kClock);
      for (const Row row : instruction.reads) {
        if (is_constant(row) || steers[row]) continue;
        steers[row] = true;
        steering_.push_back(row);
      }
    }
  }
}

Cycles Watchdog::end_period() {
  if (is_watching_) {
    if (has_new_code_) find_steering_rows();
    period_ = has_new_code_ ? period_ : 2 * period_;
  } else {
    has_run_.assign(code_.size(), false);
    steering_.clear();
    reads_clock_ = false;
    period_ = kShortestPeriod;
  }
  has_new_code_ = false;
  is_watching_ = std::exchange(is_quiet_, true);
  return period_;
}

}  // namespace tvp::gpu
