#include "tools/report/energy.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "tools/report/run_report.h"

namespace tvp {
namespace {

double times(std::uint64_t count, double each) { return static_cast<double>(count) * each; }

}  // namespace

double ByPart::total() const { return std::accumulate(of.begin(), of.end(), 0.0); }

nlohmann::ordered_json ByPart::json() const {
  nlohmann::ordered_json parts;
  for (std::size_t part = 0; part < of.size(); ++part) parts[kNames.at(part)] = of.at(part);
  return parts;
}

ByPart area_mm2(const Platform& platform) {
  using enum ByPart::Part;
  const ChipConfig& chip = platform.chip;
  const AreaTable& table = platform.area;
  const double byte = table.sram_mib / kMiB;
  ByPart area;
  area.of[kMxu] = times(chip.peak_macs_per_cycle(ProductMode::kBf16), table.mxu_cell) +
                  times(chip.cores * chip.mxu.count * chip.mxu.accumulator_size, byte);
  area.of[kVpu] =
      times(chip.cores * chip.vpu.lanes * chip.vpu.sublanes * chip.vpu.alus, table.vpu_alu);
  area.of[kSparseCore] = times(chip.sparsecore.count * chip.sparsecore.tiles,
                               table.sparsecore_tile + times(chip.sparsecore.tile_memory, byte));
  area.of[kScalar] = times(chip.cores, table.scalar_core + times(chip.smem.size, byte));
  area.of[kVmem] = times(chip.cores * chip.vmem.size, byte);
  area.of[kCmem] = times(chip.cmem.size, byte);
  for (double& part : area.of) part *= table.logic_scale;
  area.of[kHbm] = times(chip.hbm.stacks, table.hbm_port);
  area.of[kIci] = times(platform.ici.ports, table.ici_port);
  area.of[kOther] = table.other;
  return area;
}

ByPart static_watts(const Platform& platform) {
  ByPart power = area_mm2(platform);
  for (double& part : power.of) part *= platform.energy.static_per_mm2;
  power.of[ByPart::kHbm] += times(platform.chip.hbm.stacks, platform.energy.stack_power);
  power.of[ByPart::kIci] += times(platform.ici.ports, platform.energy.link_power);
  return power;
}

ByPart joules_of(const Tally<Event>& events, const EnergyTable& table) {
  using enum ByPart::Part;
  ByPart energy;
  energy.of[kMxu] = times(events[Event::kBf16Mac], table.bf16_mac) +
                    times(events[Event::kInt8Mac], table.int8_mac) +
                    times(events[Event::kFp8Mac], table.fp8_mac);
  energy.of[kVpu] = times(events[Event::kVectorOp], table.vector_op);
  energy.of[kSparseCore] = times(events[Event::kSparseOp], table.vector_op);
  energy.of[kVmem] = times(events[Event::kVmemByte], table.vmem_byte);
  energy.of[kCmem] = times(events[Event::kCmemByte], table.cmem_byte);
  for (double& part : energy.of) part *= table.logic_scale;
  energy.of[kHbm] = times(events[Event::kHbmByte], table.hbm_byte);
  return energy;
}

RunEnergy::RunEnergy(const RunReport& report)
    : idle(static_watts(report.platform)), table_(report.platform.energy) {
  Tally<Event> events;
  std::uint64_t byte_hops = 0;
  for (const LayerCounters& layer : report.result.counters.layers) {
    events += layer.events;
    byte_hops += layer.link_byte_hops;
  }
  dynamic = joules_of(events, table_);
  dynamic.of[ByPart::kScalar] =
      times(report.instructions(), table_.instruction * table_.logic_scale);
  dynamic.of[ByPart::kIci] =
      times(report.result.network.flit_hops * report.platform.ici.flit, table_.link_byte);
  for (double& part : idle.of) part *= times(report.chips(), report.seconds());
  per_cycle_ = (idle.total() + dynamic.of[ByPart::kScalar]) /
               static_cast<double>(std::max<Cycles>(report.result.cycles, 1));
  per_byte_hop_ =
      dynamic.of[ByPart::kIci] / static_cast<double>(std::max<std::uint64_t>(byte_hops, 1));
}

double RunEnergy::of_layer(const LayerCounters& counters, Cycles cycles) const {
  return joules_of(counters.events, table_).total() + times(cycles, per_cycle_) +
         times(counters.link_byte_hops, per_byte_hop_);
}

double RunEnergy::of_unit(const std::string& name, const UnitCounters& counters) const {
  return name.ends_with(".scalar")
             ? times(counters.operations, table_.instruction * table_.logic_scale)
             : joules_of(counters.events, table_).total();
}

}  // namespace tvp
