#include "models/memory/fast_hbm_timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tvp {
namespace {

// A walk with more pieces than this for each channel is taken to load them all alike, which keeps
// the host's time independent of its length.
constexpr std::int64_t kPiecesCountedExactly = 4;

// A walk as equal stretches of memory, each of which is read from end to end.
struct Stretches {
  std::int64_t per_row;
  std::int64_t bytes;
  std::int64_t pitch;  // from one to the next
};

Stretches stretches_of(const Strided& walk, std::uint64_t burst) {
  const auto [count, stride] = walk.row();
  if (std::abs(stride) > static_cast<std::int64_t>(burst)) {
    return {count, walk.element_bytes(), std::abs(stride)};
  }
  return {1, (count - 1) * std::abs(stride) + walk.element_bytes(), std::abs(walk.row_pitch())};
}

// The mean number of `unit`-sized blocks that a stretch touches, over the offsets its pitch gives.
double blocks_touched(const Stretches& stretches, std::uint64_t unit) {
  const auto size = static_cast<std::int64_t>(unit);
  const std::int64_t step = std::gcd(stretches.pitch, size);
  return static_cast<double>(round_up(stretches.bytes, step) - step) / static_cast<double>(size) +
         1;
}

}  // namespace

FastHbmTiming::FastHbmTiming(const HbmConfig& config, std::uint64_t clock_hertz, Counters& counters)
    : config_(config), counters_(counters), channels_(config.channels()) {
  const auto hertz = static_cast<double>(clock_hertz);
  const double burst_seconds = static_cast<double>(config.burst * config.stack_channels) /
                               static_cast<double>(config.stack_bandwidth);
  burst_cycles_ = burst_seconds * hertz / config.efficiency;
  activation_cycles_ = config.activate_interval * hertz / config.efficiency;
  latency_ = std::max<Cycles>(1, std::llround(config.latency * hertz));
}

void FastHbmTiming::count_exactly(std::uint64_t address, const Strided& walk) {
  const Stretches stretches = stretches_of(walk, config_.burst);
  const std::int64_t stride = walk.row().stride;
  std::uint64_t open_page = kNever;
  walk.for_each_row([&](std::int64_t offset, std::int64_t count) {
    const std::uint64_t lowest = address + offset + std::min<std::int64_t>(0, (count - 1) * stride);
    for (std::int64_t i = 0; i < stretches.per_row; ++i) {
      std::uint64_t at = lowest + i * stretches.pitch;
      for (const std::uint64_t end = at + stretches.bytes; at < end;) {
        const std::uint64_t page = at / config_.page;
        const std::uint64_t stop = std::min(end, (page + 1) * config_.page);
        const std::uint64_t bursts = ceil_div(stop, config_.burst) - at / config_.burst;
        Channel& channel = channels_[config_.channel_of_page(page)];
        channel.bursts += static_cast<double>(bursts);
        if (page != open_page) channel.activations += 1;
        open_page = page;
        at = stop;
      }
    }
  });
}

void FastHbmTiming::spread_evenly(const Strided& walk, std::size_t repeats) {
  const Stretches stretches = stretches_of(walk, config_.burst);
  const std::int64_t total = walk.elements() / walk.row().count * stretches.per_row;
  const auto count = static_cast<double>(total);
  const auto page = static_cast<double>(config_.page);
  // Stretches less than a page apart share its activation.
  double pages = blocks_touched(stretches, config_.page);
  if (total > 1 && stretches.pitch >= stretches.bytes) {
    pages = std::min(pages, static_cast<double>(stretches.pitch) / page);
  }
  const double share = static_cast<double>(repeats) / static_cast<double>(channels_.size());
  const double bursts = count * blocks_touched(stretches, config_.burst) * share;
  for (Channel& channel : channels_) {
    channel.bursts += bursts;
    channel.activations += count * pages * share;
  }
}

Cycles FastHbmTiming::book(bool write, std::uint64_t address, const AccessPattern& pattern,
                           Cycles now) {
  const Strided& walk = pattern.walk;
  if (walk.elements() == 0) return now + latency_;
  const Stretches stretches = stretches_of(walk, config_.burst);
  const std::int64_t pieces = walk.elements() / walk.row().count * stretches.per_row *
                              ceil_div(stretches.bytes, static_cast<std::int64_t>(config_.page));
  if (pieces > kPiecesCountedExactly * std::ssize(channels_)) {
    spread_evenly(walk, pattern.starts().size());
  } else {
    for (const std::int64_t start : pattern.starts()) count_exactly(address + start, walk);
  }

  const auto start = static_cast<double>(std::min(now, pattern.streaming_since));
  auto end = static_cast<double>(now);
  double busy = 0;
  for (Channel& channel : channels_) {
    if (channel.bursts == 0) continue;
    const double held =
        std::max(channel.bursts * burst_cycles_, channel.activations * activation_cycles_);
    channel = {.free_at = std::max(channel.free_at, start) + held};
    end = std::max(end, channel.free_at);
    busy += held;
  }

  LayerCounters& layer = counters_.layer(pattern.layer);
  (write ? layer.hbm_write_bytes : layer.hbm_read_bytes) += pattern.bytes();
  layer.hbm_cycles += busy / static_cast<double>(channels_.size());
  return static_cast<Cycles>(std::ceil(end)) + latency_;
}

}  // namespace tvp
