#include "models/memory/fast_hbm_timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/memory/burst_ranges.h"
#include "support/archive.h"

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

// The buses carry a precharge for each activate, for all the pseudo-channels that share them.
double clocks_between_activates(const HbmConfig& config) {
  const DramTiming& t = config.timing;
  const Cycles on_bus = config.pseudo_channels * (t.act_clocks + (t.command_buses == 1 ? 2 : 1));
  return std::max({static_cast<double>(std::max(on_bus, t.rrd_s)), static_cast<double>(t.faw) / 4,
                   static_cast<double>(t.rc) / static_cast<double>(config.banks())});
}

double share_left_by_refresh(const HbmConfig& config) {
  if (config.controller.refresh == RefreshPolicy::kPerBank) return 1;
  return 1 - static_cast<double>(config.timing.rfc) / static_cast<double>(config.timing.refi);
}

double mean_wait_for_own_bank(const HbmConfig& config) {
  if (config.controller.refresh != RefreshPolicy::kPerBank) return 0;
  const auto closed = static_cast<double>(config.timing.rfc_sb);
  return closed / static_cast<double>(config.timing.refi) * closed / 2;
}

}  // namespace

FastHbmTiming::FastHbmTiming(const HbmConfig& config, std::uint64_t clock_hertz, Counters& counters,
                             const HbmProbes& probes)
    : HbmTiming(config, clock_hertz, counters, probes),
      burst_clocks_(kBurstClocks / share_left_by_refresh(config)),
      activate_clocks_(clocks_between_activates(config) / share_left_by_refresh(config)),
      lone_row_clocks_(
          std::max(0.0, static_cast<double>(config.timing.ccd_l) - config.path_clocks(false))),
      row_bursts_(static_cast<double>(map_.run_bytes()) / static_cast<double>(config.burst)),
      refresh_wait_clocks_(mean_wait_for_own_bank(config)),
      batch_share_(1 / static_cast<double>(config.controller.write_queue)),
      shares_(config.all_pseudo_channels()),
      free_at_(shares_.size()),
      last_wrote_(shares_.size()),
      open_rows_(shares_.size() * config.banks(), ~0U) {}

// Refreshes have closed the rows since the run before.
void FastHbmTiming::begin(Cycles now) {
  origin_ = now;
  std::ranges::fill(free_at_, 0);
  std::ranges::fill(last_wrote_, 0);
  std::ranges::fill(open_rows_, ~0U);
}

void FastHbmTiming::count_exactly(bool write, std::uint64_t address, const AccessPattern& pattern) {
  const std::uint64_t burst = config_.burst;
  const std::uint64_t run = map_.run_bytes();
  std::uint64_t last_checks = kNever;
  for_each_burst_range(address, pattern, burst, [&](const BurstRange& range) {
    for (std::uint64_t at = range.begin / burst * burst; at < range.end;) {
      const std::uint64_t bursts = ceil_div(std::min(range.end - at, run - at % run), burst);
      const DramLocation place = map_.locate(at);
      const std::size_t index = place.channel * config_.pseudo_channels + place.pseudo;
      Share& share = shares_[index];
      share.bursts += static_cast<double>(bursts);
      const auto row = static_cast<std::uint32_t>(place.row);
      if (std::exchange(open_rows_[place.bank * shares_.size() + index], row) != row)
        share.activates += 1;
      const std::uint64_t first = at / burst;
      const std::uint64_t last = first + bursts - 1;
      if (write && config_.ecc != Ecc::kNone)
        share.ecc_bursts += static_cast<double>(range.partial_among(first, last, burst));
      if (config_.ecc == Ecc::kInline) {
        const std::uint64_t first_checks = first / kBurstsPerCheck;
        const bool is_fetched = std::exchange(last_checks, last / kBurstsPerCheck) == first_checks;
        share.ecc_bursts += static_cast<double>(last_checks - first_checks + (is_fetched ? 0 : 1));
      }
      at += bursts * burst;
    }
  });
}

FastHbmTiming::Share FastHbmTiming::even_share(bool write, std::uint64_t address,
                                               const AccessPattern& pattern) const {
  const Strided& walk = pattern.walk;
  const Stretches stretches = stretches_of(walk, config_.burst);
  const std::int64_t total = walk.elements() / walk.row().count * stretches.per_row;
  // Stretches less than a block apart share it.
  const auto blocks = [&](std::uint64_t unit) {
    const double touched = blocks_touched(stretches, unit);
    if (total == 1 || stretches.pitch < stretches.bytes) return touched;
    return std::min(touched, static_cast<double>(stretches.pitch) / static_cast<double>(unit));
  };
  Share each = {.bursts = blocks(config_.burst),
                .activates = blocks(config_.data_in(config_.page))};
  if (config_.ecc == Ecc::kInline) each.ecc_bursts = blocks(kBurstsPerCheck * config_.burst);
  if (write && config_.ecc != Ecc::kNone) {
    const bool has_gaps =
        stretches.per_row == 1 && std::abs(walk.row().stride) > walk.element_bytes();
    const bool starts_inside = (address | stretches.pitch) % config_.burst != 0;
    const bool ends_inside = starts_inside || stretches.bytes % config_.burst != 0;
    each.ecc_bursts +=
        has_gaps ? each.bursts
                 : std::min<double>(each.bursts, (starts_inside ? 1 : 0) + (ends_inside ? 1 : 0));
  }
  const double count =
      static_cast<double>(total * pattern.starts().size()) / static_cast<double>(shares_.size());
  return {count * each.bursts, count * each.ecc_bursts, count * each.activates};
}

// Before the data bus turns, the controller empties its queue. The last row there has no other bank
// group to alternate with, and a row whose bank is being refreshed holds up the rest. The write
// buffer lets accesses that are smaller than itself share one turn.
double FastHbmTiming::clocks_to_turn(const Share& share, double row_bursts, bool write) const {
  const DramTiming& t = config_.timing;
  const double batches = share.bursts * batch_share_;
  const double gap =
      write ? static_cast<double>(t.rtw) - kBurstClocks : static_cast<double>(t.wl + t.wtr_s);
  const double lone_row = row_bursts * (static_cast<double>(t.ccd_l) - kBurstClocks);
  const double queued_rows = share.activates / std::max(batches, 1.0);
  return std::min(batches, 1.0) * (gap + lone_row + queued_rows * refresh_wait_clocks_);
}

FastHbmTiming::Load FastHbmTiming::load_of(const Share& share, bool write) const {
  const auto [bursts, ecc_bursts, activates] = share;
  const double on_bus = (bursts + ecc_bursts) * burst_clocks_;
  const double held =
      std::max({bursts * config_.path_clocks(write), on_bus, activates * activate_clocks_});
  // The last row has no other bank group to take turns with.
  const double in_last_row = std::min(bursts / std::max(activates, 1.0), row_bursts_);
  // The bus is faster than the path, so a long access makes up for the turn.
  const double turn = std::max(0.0, on_bus + clocks_to_turn(share, in_last_row, write) - held);
  return {held, turn, in_last_row * lone_row_clocks_ * cycles_per_clock_,
          activates * std::min(1.0, static_cast<double>(config_.timing.rfc_sb) / held)};
}

// Per-bank refresh costs no bandwidth, but an access ends with its slowest row. This is the mean of
// the longest wait among so many rows, each in a bank that may be at any point of its interval.
double FastHbmTiming::wait_for_refreshing_bank(double activates) const {
  if (config_.controller.refresh != RefreshPolicy::kPerBank || activates == 0) return 0;
  const auto closed = static_cast<double>(config_.timing.rfc_sb);
  const double share = closed / static_cast<double>(config_.timing.refi);
  double all_free = 1;  // a loop, since pow() differs between hosts
  double factor = 1 - share;
  const auto draws = static_cast<std::uint64_t>(activates) + 1;
  for (std::uint64_t left = draws; left != 0; left /= 2, factor *= factor)
    all_free *= left % 2 == 0 ? 1 : factor;
  return closed * (1 - (1 - all_free) / (static_cast<double>(draws) * share));
}

Cycles FastHbmTiming::serve(bool write, std::uint64_t address, const AccessPattern& pattern,
                            Cycles now) {
  const Strided& walk = pattern.walk;
  const Stretches stretches = stretches_of(walk, config_.burst);
  const std::int64_t pieces = walk.elements() / walk.row().count * stretches.per_row *
                              ceil_div<std::int64_t>(stretches.bytes, map_.run_bytes());
  const auto start = static_cast<double>(now - origin_);
  double end = start;
  double busy = 0;
  double last_activates = 0;
  const auto hold = [&](std::size_t channel, const Load& load) {
    double& free_at = free_at_[channel];
    // An idle bus has had time to turn.
    if (std::exchange(last_wrote_[channel], write) != static_cast<std::uint8_t>(write) &&
        free_at > 0)
      free_at += load.turn_clocks * cycles_per_clock_;
    free_at = std::max(free_at, start) + load.held_clocks * cycles_per_clock_;
    end = std::max(end, free_at + load.tail_cycles);
    busy += load.held_clocks;
    last_activates += load.last_activates;
  };
  if (pieces > kPiecesCountedExactly * std::ssize(shares_)) {
    const Load load = load_of(even_share(write, address, pattern), write);
    for (std::size_t i = 0; i < free_at_.size(); ++i) hold(i, load);
  } else {
    count_exactly(write, address, pattern);
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      if (shares_[i].bursts > 0) hold(i, load_of(std::exchange(shares_[i], {}), write));
    }
  }
  count_busy(pattern.layer, busy);
  refresh_cycles_ = wait_for_refreshing_bank(last_activates) * cycles_per_clock_;
  return origin_ + static_cast<Cycles>(std::ceil(end + refresh_cycles_)) + latency();
}

Cycles FastHbmTiming::drain_cycles() const {
  return static_cast<Cycles>(std::ceil(refresh_cycles_)) + latency();
}

void FastHbmTiming::checkpoint(Archive& archive) {
  archive(refresh_cycles_, origin_);
  // A time is stored as negative if the access before it was a write.
  std::vector<double> times = free_at_;
  for (std::size_t i = 0; i < times.size(); ++i) times[i] *= last_wrote_[i] != 0 ? -1 : 1;
  archive.each(times, open_rows_);
  for (std::size_t i = 0; i < times.size(); ++i) {
    free_at_[i] = std::abs(times[i]);
    last_wrote_[i] = times[i] < 0 ? 1 : 0;
  }
}

}  // namespace tvp
