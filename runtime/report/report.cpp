#include "runtime/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/report/gpu_report.h"
#include "runtime/report/layer_time.h"

namespace tvp {
namespace {

// The busiest resource, unless even that idles half the time: then the layer waits for on-chip
// copies and their latency.
std::string_view bound_of(const LayerCounters& counters, Cycles cycles) {
  const std::array<std::pair<double, std::string_view>, 6> loads = {
      {{static_cast<double>(counters.mxu_cycles), "mxu"},
       {static_cast<double>(counters.vpu_cycles), "vpu"},
       {static_cast<double>(counters.unit_cycles), "unit"},
       {counters.hbm_cycles, "hbm"},
       // A SparseCore is busy while it waits for rows too, so HBM bounds it if that is mostly busy.
       {static_cast<double>(counters.sparsecore_cycles) * 0.75, "sparsecore"},
       {static_cast<double>(cycles) / 2, "dma"}}};
  return std::ranges::max(loads).second;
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
  const Tally<Activity> time = time_of(layer, counters, start, cycles);
  return {.layer = layer,
          .counters = counters,
          .cycles = cycles,
          .utilisation = static_cast<double>(counters.mxu_cycles > 0 ? counters.macs : 0) /
                         static_cast<double>(peak) /
                         static_cast<double>(std::max<Cycles>({cycles, counters.mxu_cycles, 1})),
          .bound = std::string(waits_for_links ? "ici" : bound_of(counters, cycles)),
          .time = time,
          .mxu_work = mxu_work_of(result, layer, counters, time[Activity::kBusy])};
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
  const std::vector<Cycles> cycles = cycles_by_layer(named, result);
  Cycles start = 0;
  for (std::size_t i = 0; i < named.size(); ++i) {
    const LayerCounters& counters = result.counters.layers[i];
    LayerReport& layer = layers.emplace_back(
        platform.is_gpu ? gpu_layer(result, i)
                        : tpu_layer(result, named[i], counters,
                                    named[i].is_in_loop ? result.cycles : start, cycles[i]));
    layer.joules = energy.of_layer(i, layer.cycles);
    start += layer.cycles;
  }
}

std::string_view version() { return TVP_VERSION; }

}  // namespace tvp
