#include "runtime/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/report/gpu_report.h"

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

// Firmware may give its commands any layer numbers, and has no names for them.
std::vector<Layer> layers_of(const Program& program, const Counters& counters) {
  constexpr std::size_t kMostOfFirmware = 1024;
  std::vector<Layer> layers = program.layers;
  while (program.firmware && layers.size() < std::min(counters.layers.size(), kMostOfFirmware))
    layers.push_back({fmt::format("layer{}", layers.size()), {}});
  layers.resize(std::min(layers.size(), counters.layers.size()));
  return layers;
}

LayerReport tpu_layer(const Result& result, const Layer& layer, const LayerCounters& counters,
                      Cycles start, Cycles cycles) {
  const auto peak = result.chips * result.platform->chip.peak_macs_per_cycle(layer.mode);
  const bool waits_for_links =
      layer.is_collective && counters.hbm_cycles < 0.9 * static_cast<double>(cycles);
  return {.layer = layer,
          .counters = counters,
          .cycles = cycles,
          .utilisation = static_cast<double>(counters.macs) / static_cast<double>(peak) /
                         static_cast<double>(std::max<Cycles>({cycles, counters.mxu_cycles, 1})),
          .bound = std::string(waits_for_links ? "ici" : bound_of(counters, cycles)),
          .time = time_of(layer, counters, start, cycles)};
}

}  // namespace

Report::Report(const Result& of, double load_seconds)
    : result(of),
      platform(*of.platform),
      executable(*of.executable),
      program(executable.program),
      host(host_usage(load_seconds, executable.compile_seconds, of.simulate_seconds)),
      energy(of) {
  const std::vector<Layer> named = layers_of(program, result.counters);
  Cycles start = 0;
  for (std::size_t i = 0; i < named.size(); ++i) {
    const LayerCounters& counters = result.counters.layers[i];
    const Cycles end =
        i + 1 == named.size() ? result.cycles : std::clamp(counters.end, start, result.cycles);
    LayerReport& layer = layers.emplace_back(
        platform.is_gpu ? gpu_layer(result, i)
                        : tpu_layer(result, named[i], counters, start, end - start));
    layer.joules = energy.of_layer(i, layer.cycles);
    start += layer.cycles;
  }
}

std::string_view version() { return TVP_VERSION; }

}  // namespace tvp
