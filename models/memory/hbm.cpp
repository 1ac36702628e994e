#include "models/memory/hbm.h"

#include "models/memory/detailed_hbm_timing.h"
#include "models/memory/fast_hbm_timing.h"

namespace tvp {

Hbm::Hbm(const HbmConfig& config, const Clock& clock, Counters& counters, const HbmProbes& probes,
         EccOptions ecc)
    : config_(config), clock_(clock) {
  std::unique_ptr<HbmTiming> timing;
  if (config.model == HbmModel::kDetailed) {
    timing = std::make_unique<DetailedHbmTiming>(config, clock, counters, probes);
  } else {
    timing = std::make_unique<FastHbmTiming>(config, clock.hertz(), counters, probes);
  }
  timing_ = timing.get();
  ecc.mode = config.ecc;
  ecc.dram = &config;
  memory_ = std::make_unique<Memory>(
      "hbm", clock, Memory::Options{.size = config.size(), .queue = config.queue, .ecc = ecc},
      std::move(timing));
  if (config.scrub_rate > 0 && config.ecc != Ecc::kNone) {
    clock.calendar().hold();
    sc_core::sc_spawn([this, log = ecc.log] { patrol(*log); }, "scrubber");
  }
}

// It has one read in flight, of a microsecond's worth of pages or a single one.
void Hbm::patrol(const EccLog& log) {
  const std::uint64_t step =
      round_up(ceil_div(config_.scrub_rate, 1'000'000), config_.data_in(config_.page));
  const Cycles interval = std::max<Cycles>(1, step * clock_.hertz() / config_.scrub_rate);
  std::uint64_t address = 0;
  std::uint64_t scrubbed_alone = 0;
  Cycles alone_since = 0;
  for (Cycles due = interval;; due = std::max(due + interval, clock_.now())) {
    sc_core::wait(clock_.until(due));
    // A deadlock must show, so on an idle chip it goes on only for a core that it may wake: for one
    // pass, and for one more from each fault that is still to come.
    scrubbed_alone = sc_core::sc_pending_activity() ? 0 : scrubbed_alone + step;
    const bool may_wake = log.sleeping_cores > 0 && memory_->has_faults();
    if (scrubbed_alone == 0) alone_since = clock_.now();
    if (scrubbed_alone > (may_wake ? config_.size() + step : 0)) {
      const Cycles onset = memory_->fault_onset_after(alone_since);
      if (!may_wake || onset == kNever) return;
      alone_since = std::max(onset, clock_.now());
      scrubbed_alone = 0;
      sc_core::wait(clock_.until(alone_since));
    }
    const std::uint64_t bytes = std::min(step, config_.size() - address);
    memory_->scrub(address, bytes);
    address = (address + bytes) % config_.size();
  }
}

}  // namespace tvp
