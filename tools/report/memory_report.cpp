#include "tools/report/memory_report.h"

#include <fmt/format.h>

#include <bit>

#include "runtime/report/json.h"
#include "runtime/report/table.h"
#include "support/text.h"

namespace tvp {
namespace {

double real(std::uint64_t count) { return static_cast<double>(count); }

double seconds_of(const Replay& replay, const HbmConfig& config) {
  return real(replay.dram.clocks) / config.clock_hertz();
}

double rate_of(const Replay& replay, const HbmConfig& config) {
  return real(replay.bytes_asked) / seconds_of(replay, config);
}

double picojoules_a_bit(const Replay& replay, const HbmConfig& config) {
  return 1e12 * energy_of(replay.dram, config).total() / real(8 * replay.bytes_asked);
}

double mean_latency(const Replay& replay) {
  double sum = 0;
  for (const auto& [clocks, count] : replay.read_latencies) sum += real(clocks) * real(count);
  return sum / real(replay.reads);
}

Cycles percentile(const Replay& replay, std::uint64_t percent) {
  std::uint64_t seen = 0;
  return std::ranges::find_if(replay.read_latencies,
                              [&](const auto& entry) {
                                return 100 * (seen += entry.second) >= percent * replay.reads;
                              })
      ->first;
}

struct Bin {
  Cycles from, to;
  std::uint64_t reads;
};

// Two bins an octave.
std::vector<Bin> histogram_of(const Replay& replay) {
  const auto bin_of = [](Cycles clocks) {
    const Cycles width = std::max<Cycles>(1, std::bit_floor(clocks) / 2);
    return Bin{clocks / width * width, clocks / width * width + width - 1, 0};
  };
  std::vector<Bin> bins;
  for (const auto& [clocks, count] : replay.read_latencies) {
    if (bins.empty()) bins.push_back(bin_of(clocks));
    while (bins.back().to < clocks) bins.push_back(bin_of(bins.back().to + 1));
    bins.back().reads += count;
  }
  return bins;
}

std::string histogram_text(const Replay& replay) {
  constexpr std::uint64_t kWidth = 40;
  const std::vector<Bin> bins = histogram_of(replay);
  if (bins.empty()) return "";
  const std::uint64_t most = std::ranges::max(bins, {}, &Bin::reads).reads;
  TextRows rows = {{"clocks", "reads", ""}};
  for (const auto& [from, to, reads] : bins)
    rows.push_back({fmt::format("{}-{}", from, to), grouped(reads),
                    std::string(ceil_div(reads * kWidth, most), '#')});
  return "\n" + format_table(rows, "rrl");
}

}  // namespace

Json replay_json(const Replay& replay, const HbmConfig& config) {
  const bool reads = replay.reads > 0;
  Json json = {{"requests", replay.requests},
               {"reads", replay.reads},
               {"writes", replay.requests - replay.reads},
               {"cycles", replay.dram.clocks},
               {"seconds", seconds_of(replay, config)},
               {"bytes_per_second", rate_of(replay, config)},
               {"peak_bytes_per_second", config.bandwidth()},
               {"mean_read_latency_cycles", reads ? Json(mean_latency(replay)) : Json()},
               {"read_latency_percentiles", Json::object()},
               {"read_latency_histogram", Json::array()},
               {"bytes_asked", replay.bytes_asked}};
  for (const std::uint64_t percent : {50, 99, 100}) {
    if (reads)
      json["read_latency_percentiles"][std::to_string(percent)] = percentile(replay, percent);
  }
  for (const auto& [from, to, count] : histogram_of(replay))
    json["read_latency_histogram"].push_back({{"from", from}, {"to", to}, {"reads", count}});
  json.update(dram_json(replay.dram, config));
  json["picojoules_per_bit"] = picojoules_a_bit(replay, config);
  json["violations"] = replay.dram.violations;
  return json;
}

std::string replay_text(const Replay& replay, const HbmConfig& config) {
  const DramStats& dram = replay.dram;
  const double rate = rate_of(replay, config);
  const auto peak = real(config.bandwidth());
  const std::string latency =
      replay.reads == 0
          ? "-"
          : fmt::format("mean {:.1f} clocks ({}), median {}, 99th percentile {}, longest {}",
                        mean_latency(replay),
                        with_prefix(mean_latency(replay) / config.clock_hertz(), "s"),
                        percentile(replay, 50), percentile(replay, 99), percentile(replay, 100));
  return format_table(
             {{"requests",
               fmt::format("{} reads, {} writes; {} asked for, {} moved", grouped(replay.reads),
                           grouped(replay.requests - replay.reads),
                           format_bytes(replay.bytes_asked),
                           format_bytes(bytes_moved(dram, config)))},
              {"time", fmt::format("{} clocks at {}, {}", grouped(dram.clocks),
                                   with_prefix(config.clock_hertz(), "Hz"),
                                   with_prefix(seconds_of(replay, config), "s"))},
              {"bandwidth", fmt::format("{} ({:.1f}% of {})", with_prefix(rate, "B/s"),
                                        100 * rate / peak, with_prefix(peak, "B/s"))},
              {"read latency", latency},
              {"row hits",
               fmt::format("{:.1f}%; {} activates, {} refreshes", 100 * dram.row_hit_rate(),
                           grouped(dram.count(DramOp::kAct)), grouped(dram.refreshes()))},
              {"energy", fmt::format("{}, {:.2f} pJ a bit asked for",
                                     with_prefix(energy_of(dram, config).total(), "J"),
                                     picojoules_a_bit(replay, config))},
              {"violations", grouped(dram.violations)}},
             "ll") +
         histogram_text(replay);
}

}  // namespace tvp
