#include "models/gpu/chip/gpu.h"
#include "platforms/keys.h"
#include "platforms/memory_places.h"
#include "platforms/platform_blocks.h"
#include "runtime/report/block_report.h"
#include "runtime/report/function_report.h"
#include "runtime/report/gpu_report.h"
#include "runtime/report/llm_report.h"
#include "runtime/report/measured_error.h"
#include "runtime/report/memory_figures.h"
#include "runtime/report/slice_report.h"
#include "runtime/report/sparse_report.h"
#include "support/input_error.h"

namespace tvp {
namespace {

void add_tpu_fields(const LayerReport& one, const Report& report, Json& json) {
  const LayerCounters& counters = one.counters;
  json.update({{"operators", one.layer.ops},
               {"product", one.layer.product},
               {"mxu_type", counters.mxu_cycles == 0 ? Json() : Json(cell_type_of(one.layer.mode))},
               {"vpu_cycles", counters.vpu_cycles},
               {"dma_cycles", counters.dma_cycles},
               {"time", Json::object()}});
  for (std::size_t i = 0; i < kActivityNames.size(); ++i) {
    if (one.time.counts.at(i) > 0) json["time"][kActivityNames.at(i)] = one.time.counts.at(i);
  }
  for (std::size_t i = 0; i < kMxuWorkNames.size() && counters.mxu_cycles > 0; ++i)
    json["mxu_work"][kMxuWorkNames.at(i)] = one.mxu_work.at(i);
  if (counters.unit_cycles > 0) json["unit_cycles"] = counters.unit_cycles;
  if (counters.sparse.ids > 0 && !report.executable.llm)
    json["sparsecore"] = sparse_json(counters, report);
}

Json layer_json(const LayerReport& one, const Report& report) {
  Json json = {{"name", one.layer.name},
               {"cycles", one.cycles},
               {"mxu_cycles", one.counters.mxu_cycles},
               {"macs", one.counters.macs},
               {"utilisation", one.utilisation},
               {"hbm_bytes", one.hbm_bytes()},
               {"hbm_read_bytes", one.counters.hbm_read_bytes},
               {"hbm_write_bytes", one.counters.hbm_write_bytes},
               {"bound", one.bound},
               {"energy_joules", one.joules}};
  report.platform.is_gpu ? json.update({{"time", gpu_time_json(one)}, {"gpu", one.gpu}})
                         : add_tpu_fields(one, report, json);
  return json;
}

Json outputs_json(const Report& report) {
  Json outputs = Json::array();
  for (const ProgramTensor& output : report.program.results()) {
    const std::vector<Tensor>& values = report.result.outputs;
    const bool has_values = outputs.size() < values.size();
    Json shape = has_values ? values[outputs.size()].shape : output.shape;
    // Only the values tell the sizes that the run decides.
    for (const int axis : output.length_axes) {
      if (!has_values && output.length_address != 0) shape[axis] = nullptr;
    }
    outputs.push_back(
        {{"name", output.name},
         {"file", report.output_files.empty() ? Json() : Json(report.output_files[outputs.size()])},
         {"shape", std::move(shape)},
         {"dtype", name_of(output.declared)}});
  }
  return outputs;
}

Json units_json(const Report& report) {
  // Appending skips the search for the name, which is too slow for a pod.
  Json::object_t units;
  units.reserve(report.result.counters.units.size());
  for (const auto& [name, unit] : report.result.counters.units) {
    Json entry = {{"busy_cycles", unit.busy_cycles}};
    if (!report.platform.is_gpu) {
      entry["operations"] = unit.operations;
      entry["energy_joules"] = report.energy.of_unit(name, unit);
    }
    units.emplace_back(name, std::move(entry));
  }
  return units;
}

Json hazard_json(const debug::Hazard& hazard) {
  constexpr std::array kNames = {"read_after_write", "write_after_read", "write_after_write",
                                 "never_written"};
  Json json = {{"kind", kNames.at(static_cast<std::size_t>(hazard.kind))},
               {"address", hazard.address},
               {"unit", hazard.party.unit},
               {"pc", hazard.party.pc}};
  if (hazard.other)
    json.update({{"other_unit", hazard.other->unit}, {"other_pc", hazard.other->pc}});
  return json;
}

void add_debugging_json(const Report& report, Json& json) {
  const Result& result = report.result;
  if (report.program.firmware) {
    const std::optional<std::int64_t> status = result.fault ? result.fault->exit_status : 0;
    json["exit_status"] = status ? Json(*status) : nullptr;
    json["console"] = result.console;
    json["functions"] = functions_json(result);
  }
  if (!result.hazards) return;
  json["hazards"] = Json::array();
  for (const debug::Hazard& hazard : *result.hazards)
    json["hazards"].push_back(hazard_json(hazard));
}

}  // namespace

Json resolved_keys(Platform platform, const Program& program) {
  Json keys = {{"format", 1}, {"kind", platform.is_gpu ? "gpu" : "tpu"}};
  for (const Key& key : keys_of(platform)) {
    if (is_key_of_absent_block(key.name, platform)) continue;
    const auto compiled = program.platform_keys.find(std::string(key.name));
    if (is_compiler_habit(key.name) && compiled != program.platform_keys.end() &&
        compiled->second != key.text())
      in_context("its manifest is damaged", [&] { key.set(compiled->second); });
    keys.get_ref<Json::object_t&>().emplace_back(
        key.name, key.choices.empty()
                      ? std::visit([](const auto* field) { return Json(*field); }, key.field)
                      : Json(key.text()));
  }
  return keys;
}

Json report_json(const Report& report) {
  const Result& result = report.result;
  const Platform& platform = report.platform;
  const std::optional<GpuCode>& gpu = report.executable.gpu;
  Json json = {{"schema", 1},
               {"version", version()},
               {"platform", platform.name},
               {"set", platform.overrides},
               {"workload", report.executable.workload},
               {"precision",
                gpu && report.program.precision.empty() ? Json() : Json(report.program.precision)},
               {"timing_only", result.timing_only},
               {"cycles", result.cycles},
               {"seconds", result.seconds()},
               {"energy_joules", report.energy.total()},
               {"energy",
                {{"dynamic_joules", report.energy.dynamic.json()},
                 {"static_joules", report.energy.idle.json()}}},
               {"area_mm2", area_mm2(platform).total()}};
  json[gpu ? "gpu" : "instructions"] = gpu ? gpu_totals(result) : Json(result.instructions());
  json["layers"] = Json::array();
  for (const LayerReport& layer : report.layers)
    json["layers"].push_back(layer_json(layer, report));
  json["outputs"] = outputs_json(report);
  json["units"] = units_json(report);
  if (Json blocks = blocks_json(report); !blocks.is_null()) json["blocks"] = std::move(blocks);
  add_slice_json(report, json);
  if (report.executable.llm && !result.fault) json["llm"] = llm_json(report);
  json["ecc"] = ecc_json(result.ecc, [&](std::uint64_t address) {
    return gpu ? gpu::describe_gpu_address(address, gpu->job)
               : describe_address(address, platform.chip, report.program);
  });
  if (result.dram) json["hbm"] = dram_json(*result.dram, platform.chip.hbm);
  if (const std::optional<SavedRun>& saved = report.executable.saved)
    json["resumed"] = {{"workload", saved->workload}, {"cycle", saved->cycle}};
  if (const std::optional<MeasuredError> error = measured_error_of(report))
    json["measured_error"] = {{"work", error->work},
                              {"presets", words_of(error->presets, " ")},
                              {"mean_percent", error->mean_percent},
                              {"text", describe(*error, report)}};
  json["host"] = host_json(report.host);
  json["notes"] = result.notes;
  if (result.fault) json["error"] = result.fault->message;
  add_debugging_json(report, json);
  json["resolved_platform"] = resolved_keys(platform, report.program);
  return json;
}

}  // namespace tvp
