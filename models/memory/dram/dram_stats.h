#pragma once

#include <array>
#include <string>
#include <vector>

#include "models/memory/dram/dram_command.h"
#include "models/memory/dram/hbm_config.h"

namespace tvp {

// Summed over the pseudo-channels.
struct DramStats {
  std::array<std::uint64_t, kDramOpNames.size()> commands{};
  std::uint64_t row_hits = 0;  // reads and writes that were not the first after an activate
  Cycles clocks = 0;
  double open_clocks = 0;
  std::uint64_t violations = 0;
  std::vector<std::string> first_violations;

  std::uint64_t count(DramOp op) const { return commands[static_cast<std::size_t>(op)]; }
  std::uint64_t reads() const { return count(DramOp::kRd) + count(DramOp::kRda); }
  std::uint64_t writes() const { return count(DramOp::kWr) + count(DramOp::kWra); }
  std::uint64_t refreshes() const { return count(DramOp::kRef) + count(DramOp::kRefSb); }
  double row_hit_rate() const {
    return row_hits == 0 ? 0
                         : static_cast<double>(row_hits) / static_cast<double>(reads() + writes());
  }
};

struct EnergyParts {
  double activate, read, write, refresh, background;  // joules

  double total() const { return activate + read + write + refresh + background; }
};

inline EnergyParts energy_of(const DramStats& stats, const HbmConfig& config) {
  const DramEnergy& each = config.energy;
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  const double closed_clocks =
      real(stats.clocks) * real(config.all_pseudo_channels()) - stats.open_clocks;
  return {each.activate * real(stats.count(DramOp::kAct)), each.read * real(stats.reads()),
          each.write * real(stats.writes()),
          each.refresh * (real(stats.count(DramOp::kRef)) +
                          real(stats.count(DramOp::kRefSb)) / real(config.banks())),
          (each.open_power * stats.open_clocks + each.closed_power * closed_clocks) /
              config.clock_hertz()};
}

}  // namespace tvp
