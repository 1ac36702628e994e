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

// The MXU leads if the layer multiplies, and otherwise the VPU.
Tally<Activity> time_of(const Layer& layer, const LayerCounters& counters, Cycles start,
                        Cycles cycles) {
  Tally<Activity> time =
      counters.mxu_time[Activity::kBusy] > 0 ? counters.mxu_time : counters.vpu_time;
  time[Activity::kStart] -= std::min(time[Activity::kStart], start);
  const bool has_leader = time[Activity::kBusy] > 0;
  for (std::uint64_t& part : time.counts) {
    part = std::min(part, cycles);
    cycles -= part;
  }
  time[has_leader                       ? Activity::kFinish
       : layer.is_collective            ? Activity::kNetwork
       : counters.sparsecore_cycles > 0 ? Activity::kSparseCore
                                        : Activity::kLoad] += cycles;
  return time;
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
    const auto peak = chips() * platform.chip.peak_macs_per_cycle(layer.mode);
    const double utilisation = static_cast<double>(counters.macs) / static_cast<double>(peak) /
                               static_cast<double>(std::max<Cycles>(cycles, 1));
    reports.push_back(
        {&layer, counters, cycles, utilisation,
         layer.is_collective && counters.hbm_cycles < 0.9 * static_cast<double>(cycles)
             ? "ici"
             : bound_of(counters, cycles),
         time_of(layer, counters, previous_end, cycles)});
    previous_end = end;
  }
  return reports;
}

}  // namespace tvp
