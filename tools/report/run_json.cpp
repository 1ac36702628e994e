
#include "platforms/memory_places.h"
#include "tools/report/energy.h"
#include "tools/report/json.h"
#include "tools/report/llm_report.h"
#include "tools/report/memory_report.h"
#include "tools/report/run_outputs.h"
#include "tools/report/run_report.h"
#include "tools/report/slice_report.h"
#include "tools/report/sparse_report.h"

namespace tvp {
namespace {

Json layer_json(const LayerReport& report) {
  const LayerCounters& counters = report.counters;
  Json time = Json::object();
  for (std::size_t i = 0; i < kActivityNames.size(); ++i) {
    if (report.time.counts.at(i) > 0) time[kActivityNames.at(i)] = report.time.counts.at(i);
  }
  return {{"name", report.layer->name},
          {"operators", report.layer->ops},
          {"product", report.layer->product},
          {"mxu_type", counters.macs == 0 ? Json() : Json(cell_type_of(report.layer->mode))},
          {"cycles", report.cycles},
          {"mxu_cycles", counters.mxu_cycles},
          {"vpu_cycles", counters.vpu_cycles},
          {"dma_cycles", counters.dma_cycles},
          {"macs", counters.macs},
          {"utilisation", report.utilisation},
          {"hbm_bytes", counters.hbm_read_bytes + counters.hbm_write_bytes},
          {"hbm_read_bytes", counters.hbm_read_bytes},
          {"hbm_write_bytes", counters.hbm_write_bytes},
          {"bound", report.bound},
          {"time", time}};
}

}  // namespace

Json run_json(const RunReport& report) {
  const RunResult& result = report.result;
  const RunEnergy energy(report);
  Json json = {{"platform", report.platform.name},
               {"set", report.overrides},
               {"workload", report.workload},
               {"precision", report.program.precision},
               {"timing_only", report.timing_only},
               {"cycles", result.cycles},
               {"seconds", report.seconds()},
               {"energy_joules", energy.total()},
               {"energy",
                {{"dynamic_joules", energy.dynamic.json()}, {"static_joules", energy.idle.json()}}},
               {"area_mm2", area_mm2(report.platform).total()},
               {"instructions", report.instructions()},
               {"layers", Json::array()},
               {"outputs", Json::array()}};
  for (const LayerReport& layer : report.layers()) {
    Json& entry = json["layers"].emplace_back(layer_json(layer));
    entry["energy_joules"] = energy.of_layer(layer.counters, layer.cycles);
    if (layer.counters.sparse.ids > 0 && !report.llm)
      entry["sparsecore"] = sparse_json(layer.counters, report);
  }
  for (std::size_t i = 0; i < report.program.outputs.size(); ++i) {
    const ProgramTensor& output = report.program.outputs[i];
    json["outputs"].push_back(
        output_json(output.name, report.output_files.empty() ? nullptr : &report.output_files[i],
                    output.shape, output.declared));
  }
  // Appending skips the search for the name, which is too slow for a pod.
  auto& units = (json["units"] = Json::object()).get_ref<Json::object_t&>();
  units.reserve(result.counters.units.size());
  for (const auto& [name, unit] : result.counters.units)
    units.emplace_back(name, Json{{"busy_cycles", unit.busy_cycles},
                                  {"operations", unit.operations},
                                  {"energy_joules", energy.of_unit(name, unit)}});
  add_slice_json(report, json);
  if (report.llm && !result.fault) json["llm"] = llm_json(report);
  json["ecc"] = ecc_json(result.ecc, [&](std::uint64_t address) {
    return describe_address(address, report.platform.chip, report.program);
  });
  if (result.dram) json["hbm"] = dram_json(*result.dram, report.platform.chip.hbm);
  json["host"] = host_json(report.host);
  json["notes"] = report.notes;
  if (result.fault) json["error"] = result.fault->message;
  return json;
}

}  // namespace tvp
