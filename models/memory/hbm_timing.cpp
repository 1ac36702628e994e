#include "models/memory/hbm_timing.h"

#include <fmt/ostream.h>

#include <cmath>

#include "models/memory/burst_ranges.h"

namespace tvp {

HbmTiming::HbmTiming(const HbmConfig& config, std::uint64_t clock_hertz, Counters& counters,
                     const HbmProbes& probes)
    : config_(config),
      map_(config),
      cycles_per_clock_(static_cast<double>(clock_hertz) / config.clock_hertz()),
      counters_(counters),
      trace_(probes.trace),
      latency_(
          std::max<Cycles>(1, std::llround(config.latency * static_cast<double>(clock_hertz)))) {}

Cycles HbmTiming::reserve(bool write, std::uint64_t address, const AccessPattern& pattern,
                          Cycles now) {
  if (pattern.bytes() == 0) return now + latency_;
  if (pattern.layer != AccessPattern::kNoLayer) {
    LayerCounters& layer = counters_.layer(pattern.layer);
    (write ? layer.hbm_write_bytes : layer.hbm_read_bytes) += pattern.bytes();
    if (trace_ != nullptr) trace(write, address, pattern, now);
  }
  return serve(write, address, pattern, now);
}

void HbmTiming::count_busy(std::uint32_t layer, double clocks) {
  if (layer == AccessPattern::kNoLayer) return;
  counters_.layer(layer).hbm_cycles +=
      clocks * cycles_per_clock_ / static_cast<double>(config_.all_pseudo_channels());
}

void HbmTiming::trace(bool write, std::uint64_t address, const AccessPattern& pattern,
                      Cycles now) const {
  const auto clock = static_cast<Cycles>(static_cast<double>(now) / cycles_per_clock_);
  const std::uint64_t burst = config_.burst;
  for_each_burst_range(address, pattern, burst, [&](const BurstRange& range) {
    for (std::uint64_t at = range.begin / burst * burst; at < range.end; at += burst)
      fmt::print(*trace_, "0x{:X} {} {}\n", at, write ? "WRITE" : "READ", clock);
  });
}

}  // namespace tvp
