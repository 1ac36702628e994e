#include "runtime/workload/gpu_simulation.h"
#include "support/input_error.h"
#include "tools/cli/commands.h"
#include "tools/report/gpu_report.h"
#include "tools/report/json.h"
#include "tools/report/page.h"
#include "tools/report/progress_bar.h"
#include "tools/report/run_outputs.h"
#include "tools/report/timeline.h"

namespace tvp {
namespace {

void refuse_tpu_options(const Arguments& arguments, const Platform& platform) {
  const DebugOptions& debug = arguments.debug;
  const SliceOptions& slice = arguments.slice;
  for (const auto& [option, is_given] :
       {std::pair("--slice", !slice.shape.empty()),
        {"--twist", slice.is_twisted},
        {"--parallel", !slice.parallel.empty()},
        {"--dump", !debug.dumps.empty()},
        {"--uart-input", !debug.uart_input.empty()},
        {"--gdb", debug.gdb_port.has_value()},
        {"--log", !debug.log.empty()},
        {"--check-hazards", debug.checks_hazards},
        {"--compare", !arguments.cosim.compare.empty()},
        {"--waves", !arguments.cosim.waves.empty()},
        {"--dump-vectors", !arguments.cosim.vector_folder.empty()}}) {
    if (is_given) platform.as_tpu(option);
  }
}

gpu::GpuResult simulate_with_bar(const Platform& platform, const GpuWorkload& workload,
                                 gpu::GpuRunOptions options) {
  ProgressBar bar;
  if (bar.is_shown())
    options.on_progress = [&](double share, const std::string& kernel) {
      bar.update(share, kernel);
    };
  return simulate_on_gpu(platform, workload, options);
}

}  // namespace

RunOutcome run_on_gpu(const Arguments& arguments, const Platform& platform, OutputFiles& files) {
  refuse_tpu_options(arguments, platform);
  GpuWorkload workload = prepare_gpu_workload(arguments.workload, platform);
  std::vector<std::string>& notes = workload.notes;
  if (arguments.given_options.contains("--timing-only"))
    notes.emplace_back("a GPU always computes its values, so --timing-only changes nothing");
  const std::vector<PlannedFault> faults =
      arguments.faults.empty() ? std::vector<PlannedFault>()
                               : read_gpu_faults(arguments.faults, platform, workload);
  gpu::GpuRunOptions options = {{},
                                arguments.max_cycles,
                                {arguments.checks_memory},
                                faults,
                                arguments.fault_seed.value_or(arguments.seed)};
  std::vector<GpuTensor> outputs;
  std::ranges::copy_if(workload.tensors, std::back_inserter(outputs), &GpuTensor::is_output);
  for (const GpuTensor& output : outputs) options.read_slots.push_back(output.slot);
  reserve_outputs(arguments.outputs, names_of(outputs));

  Timeline timeline;
  std::optional<TraceWriter> trace;
  std::vector<std::string> kernels;
  for (const gpu::Launch& launch : workload.job.launches) kernels.push_back(launch.kernel->name);
  if (!arguments.html.empty()) options.observers.push_back(&timeline);
  if (!arguments.trace.empty())
    options.observers.push_back(
        &trace.emplace(files.open(arguments.trace), kernels, platform.chip.clock));
  if (!arguments.memory_trace.empty()) options.probes.trace = &files.open(arguments.memory_trace);
  const Stopwatch simulating;
  const gpu::GpuResult result = simulate_with_bar(platform, workload, options);
  const double simulate_seconds = simulating.seconds();

  std::vector<Tensor> values;
  for (const SharedBytes& bytes : result.read) {
    const GpuTensor& output = outputs[values.size()];
    values.push_back({output.type, output.shape,
                      bytes.slice(0, element_count(output.shape) * size_of(output.type))});
  }
  const std::vector<std::string> paths =
      stage_outputs(arguments.outputs, names_of(outputs), values, files);
  if (!result.fault) add_ecc_notes(result.ecc, faults, result.cycles, notes);
  for (const std::string& note : notes) tell("note", note);
  if (result.fault) tell("error", result.fault->message);

  Json json = {{"platform", platform.name},
               {"set", arguments.overrides},
               {"workload", arguments.workload.workload},
               {"outputs", Json::array()},
               {"notes", notes}};
  for (std::size_t i = 0; i < outputs.size(); ++i)
    json["outputs"].push_back(output_json(outputs[i].name, paths.empty() ? nullptr : &paths[i],
                                          outputs[i].shape, outputs[i].type));
  json.update(gpu_run_json(platform, workload, result));
  json["host"] = host_json(arguments.usage(workload.compile_seconds, simulate_seconds));
  if (trace) trace->finish(json["layers"]);
  if (!arguments.csv.empty())
    files.add(arguments.csv, [&](std::ostream& out) { write_launches_csv(json, out); });
  if (!arguments.html.empty()) {
    Json data = gpu_page_data(platform, json);
    data["timeline"] = timeline.json(result.cycles);
    files.add(arguments.html, [&](std::ostream& out) { write_page("gpu", data, out); });
  }
  const std::string text =
      result.fault ? "" : gpu_run_text(json) + outputs_text(names_of(outputs), values, paths);
  return {std::move(json), text};
}

}  // namespace tvp
