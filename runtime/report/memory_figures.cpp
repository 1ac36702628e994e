#include "runtime/report/memory_figures.h"

#include <fmt/format.h>

#include "runtime/report/table.h"
#include "support/text.h"

namespace tvp {

std::uint64_t bytes_moved(const DramStats& stats, const HbmConfig& config) {
  return (stats.reads() + stats.writes()) * config.burst;
}

Json dram_json(const DramStats& stats, const HbmConfig& config) {
  const EnergyParts energy = energy_of(stats, config);
  return {{"bytes_moved", bytes_moved(stats, config)},
          {"row_hit_rate", stats.row_hit_rate()},
          {"row_hits", stats.row_hits},
          {"commands",
           {{"activate", stats.count(DramOp::kAct)},
            {"precharge", stats.count(DramOp::kPre)},
            {"read", stats.reads()},
            {"write", stats.writes()},
            {"refresh", stats.refreshes()}}},
          {"energy_joules", energy.total()},
          {"energy_parts",
           {{"activate", energy.activate},
            {"read", energy.read},
            {"write", energy.write},
            {"refresh", energy.refresh},
            {"background", energy.background}}}};
}

std::string dram_summary(const DramStats& stats, const HbmConfig& config) {
  return fmt::format("{} moved, {:.1f}% row hits, {} activates, {}",
                     format_bytes(bytes_moved(stats, config)), 100 * stats.row_hit_rate(),
                     grouped(stats.count(DramOp::kAct)),
                     with_prefix(energy_of(stats, config).total(), "J"));
}

Json ecc_json(const EccCounts& counts,
              const std::function<std::string(std::uint64_t address)>& describe) {
  Json log = Json::array();
  for (const EccEvent& event : counts.first_events) {
    log.push_back({{"cycle", event.cycle},
                   {"address", event.address},
                   {"place", describe(event.address)},
                   {"syndrome", event.syndrome},
                   {"corrected", event.is_corrected}});
  }
  return {{"corrected", counts.corrected},
          {"uncorrectable", counts.uncorrectable},
          {"undetected", counts.undetected},
          {"planted", counts.planted},
          {"retired_pages", counts.retired_pages},
          {"scrubbed_bytes", counts.scrubbed_bytes},
          {"log", log}};
}

std::string ecc_summary(const EccCounts& counts) {
  return fmt::format(
      "faults planted {}; words corrected {}, uncorrectable {}, undetected {}; pages retired {}",
      grouped(counts.planted), grouped(counts.corrected), grouped(counts.uncorrectable),
      grouped(counts.undetected), grouped(counts.retired_pages));
}

}  // namespace tvp
