#include "runtime/report/layer_time.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tvp {
namespace {

// The MXU leads if the layer multiplies, and otherwise the VPU.
const Tally<Activity>& leader_of(const LayerCounters& counters) {
  return counters.mxu_time[Activity::kBusy] > 0 ? counters.mxu_time : counters.vpu_time;
}

Cycles busiest_of(const LayerCounters& counters) {
  return std::max({counters.mxu_cycles, counters.vpu_cycles, counters.dma_cycles,
                   counters.unit_cycles, static_cast<Cycles>(counters.hbm_cycles)});
}

// A unit's `start` is a cycle of the run, and its other parts follow it.
Cycles done_at(const Tally<Activity>& time) {
  return std::accumulate(time.counts.begin(), time.counts.end(), Cycles{0});
}

// A layer's last store may queue behind the loads of a layer that does not need it. That wait is
// the later layer's, so the earlier one then ends with its own arithmetic.
Cycles end_before(const LayerCounters& layer, const LayerCounters& next) {
  const Tally<Activity>& own = leader_of(layer);
  const Tally<Activity>& later = leader_of(next);
  if (own[Activity::kBusy] == 0 || later[Activity::kBusy] == 0 ||
      later[Activity::kStart] >= layer.end)
    return layer.end;
  return std::min(layer.end, std::max(done_at(own), done_at(layer.vpu_time)));
}

}  // namespace

// A layer counts from the end of the one before. The layers of a loop take turns, so each of those
// gets the time of its busiest unit, and the loop's own layer gets the rest.
std::vector<Cycles> cycles_by_layer(const std::vector<Layer>& layers, const Result& result) {
  const std::vector<LayerCounters>& counters = result.counters.layers;
  std::vector<Cycles> cycles(layers.size());
  Cycles start = 0;
  for (std::size_t first = 0, next = 0; first < layers.size(); first = next) {
    Cycles end = counters[first].end, busy = 0;
    for (next = first + 1; next < layers.size() && layers[next].is_in_loop; ++next) {
      end = std::max(end, counters[next].end);
      busy += busiest_of(counters[next]);
    }
    if (next == first + 1 && next < layers.size())
      end = end_before(counters[first], counters[next]);
    end = next == layers.size() ? result.cycles : std::clamp(end, start, result.cycles);
    cycles[first] = end - std::exchange(start, end);
    // Layers that overlap are busy for longer than the loop takes.
    const double share = std::min(
        1.0, static_cast<double>(cycles[first]) / static_cast<double>(std::max<Cycles>(busy, 1)));
    for (std::size_t i = first + 1; i < next; ++i) {
      cycles[i] = std::min(
          cycles[first], static_cast<Cycles>(share * static_cast<double>(busiest_of(counters[i]))));
      cycles[first] -= cycles[i];
    }
  }
  return cycles;
}

Tally<Activity> time_of(const Layer& layer, const LayerCounters& counters, Cycles start,
                        Cycles cycles) {
  Tally<Activity> time = leader_of(counters);
  time[Activity::kStart] -= std::min(time[Activity::kStart], start);
  const bool has_leader = time[Activity::kBusy] > 0;
  for (std::uint64_t& part : time.counts) {
    part = std::min(part, cycles);
    cycles -= part;
  }
  time[has_leader                       ? Activity::kFinish
       : layer.is_collective            ? Activity::kNetwork
       : counters.unit_cycles > 0       ? Activity::kUnit
       : counters.sparsecore_cycles > 0 ? Activity::kSparseCore
                                        : Activity::kLoad] += cycles;
  return time;
}

MxuWork mxu_work_of(const Result& result, const Layer& layer, const LayerCounters& counters,
                    Cycles busy) {
  if (counters.macs == 0 || counters.mxu_cycles == 0) return {};
  const ChipConfig& chip = result.platform->chip;
  const Tally<Event>& events = counters.events;
  const std::uint64_t arrays = result.chips * chip.cores * chip.mxu.count;
  const Cycles useful =
      (events[Event::kBf16Mac] + events[Event::kInt8Mac] + events[Event::kFp8Mac]) /
      (result.chips * chip.peak_macs_per_cycle(layer.mode));
  const Cycles streaming = events[Event::kStreamCycle] / arrays;
  MxuWork work = {useful, streaming - std::min(streaming, useful),
                  events[Event::kWeightCycle] / arrays, events[Event::kDependenceCycle] / arrays,
                  busy};
  for (Cycles& part : work) {
    part = std::min(part, busy);
    busy -= part;
  }
  return work;
}

}  // namespace tvp
