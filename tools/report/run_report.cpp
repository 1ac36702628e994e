#include "tools/report/run_report.h"

#include <algorithm>

namespace tvp {
namespace {

// The busiest resource, unless even that idles half the time: then the layer waits for on-chip
// copies and their latency.
std::string_view bound_of(const LayerCounters& counters, Cycles cycles) {
  const std::array<std::pair<double, std::string_view>, 5> loads = {
      {{static_cast<double>(counters.mxu_cycles), "mxu"},
       {static_cast<double>(counters.vpu_cycles), "vpu"},
       {counters.hbm_cycles, "hbm"},
       // A SparseCore is busy while it waits for rows too, so HBM bounds it if that is mostly busy.
       {static_cast<double>(counters.sparsecore_cycles) * 0.75, "sparsecore"},
       {static_cast<double>(cycles) / 2, "dma"}}};
  return std::ranges::max(loads).second;
}

}  // namespace

std::uint64_t RunReport::instructions() const {
  std::uint64_t count = 0;
  for (const auto& [name, unit] : result.counters.units)
    count += name.ends_with(".scalar") ? unit.operations : 0;
  return count;
}

std::vector<LayerReport> RunReport::layers() const {
  std::vector<LayerReport> reports;
  Cycles previous_end = 0;
  const std::size_t count = std::min(program.layers.size(), result.counters.layers.size());
  for (std::size_t i = 0; i < count; ++i) {
    const Layer& layer = program.layers[i];
    const LayerCounters& counters = result.counters.layers[i];
    const Cycles end = i + 1 == count
                           ? result.cycles
                           : std::min(std::max(counters.end, previous_end), result.cycles);
    const Cycles cycles = end - previous_end;
    const auto peak = chips() * platform.chip.peak_macs_per_cycle(
                                    layer.is_int8 ? ProductMode::kInt8 : ProductMode::kBf16);
    const double utilisation = static_cast<double>(counters.macs) / static_cast<double>(peak) /
                               static_cast<double>(std::max<Cycles>(cycles, 1));
    reports.push_back(
        {&layer, counters, cycles, utilisation,
         layer.is_collective && counters.hbm_cycles < 0.9 * static_cast<double>(cycles)
             ? "ici"
             : bound_of(counters, cycles)});
    previous_end = end;
  }
  return reports;
}

}  // namespace tvp
