
#include <iostream>
#include <nlohmann/json.hpp>

#include "models/tpu/chip.h"
#include "platforms/fault_file.h"
#include "runtime/workload/llm_workload.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/platform_for.h"
#include "tools/cli/run_cosim.h"
#include "tools/cli/run_debug.h"
#include "tools/report/page.h"
#include "tools/report/progress_bar.h"
#include "tools/report/run_outputs.h"
#include "tools/report/run_report.h"
#include "tools/report/timeline.h"

namespace tvp {
namespace {

// A user who comes from SCALE-Sim expects the fewest folds.
void add_fold_note(const MxuConfig& mxu, const Program& program, const RunResult& result,
                   std::vector<std::string>& notes) {
  std::vector<std::string> cut;
  for (std::size_t i = 0; i < std::min(program.stages.size(), result.counters.layers.size()); ++i) {
    const Layer& layer = program.layers[i];
    const auto [on_rows, on_cols, streamed] = mxu.map<std::uint64_t>(
        layer.product.at(1), layer.product.at(2), layer.product.at(3) * passes_of(layer.mode));
    const std::uint64_t folds = ceil_div(on_rows, mxu.rows) * ceil_div(on_cols, mxu.cols);
    const Cycles fold = streamed + mxu.latency() +
                        (mxu.dataflow == Dataflow::kOutputStationary ? 0 : mxu.load_cycles());
    if (result.counters.layers[i].mxu_cycles > folds * fold) cut.push_back(layer.name);
  }
  if (!cut.empty())
    notes.push_back(
        fmt::format("VMEM is too small for whole streams in {} of the layers, such as '{}', so "
                    "those take more folds than SCALE-Sim counts; raise the SRAM sizes to compare",
                    cut.size(), cut[0]));
}

void add_firmware_notes(const Arguments& arguments, const Program& program,
                        std::vector<std::string>& notes) {
  require(arguments.slice.parallel.empty(), "--parallel is for models; firmware takes a --slice");
  if (arguments.given_options.contains("--timing-only"))
    notes.emplace_back("firmware always computes its values, so --timing-only changes nothing");
  if (!arguments.outputs.empty())
    notes.emplace_back("firmware has no outputs for --outputs; use --dump");
  if (!arguments.slice.shape.empty() && !program.uses_every_chip())
    notes.emplace_back("it starts on the first chip alone; TVP_ON_EVERY_CHIP starts it on all");
}

// Firmware may give its commands any layer numbers.
void name_layers(Program& program, const RunResult& result) {
  constexpr std::size_t kMostReported = 1024;
  for (std::size_t i = 0; i < std::min(result.counters.layers.size(), kMostReported); ++i)
    program.layers.push_back({fmt::format("layer{}", i), {}});
}

// A DMA sees one tile of indices, so it cannot say where in the input a bad one stands.
std::string origin_of_index(const std::string& message, const Program& program,
                            const NamedTensors& inputs) {
  for (const ProgramTensor& input : program.inputs) {
    if (input.index_limit == 0 || !inputs.contains(input.name)) continue;
    const std::vector<std::int64_t> values = inputs.at(input.name).integers();
    const auto bad = std::ranges::find_if(values, [&](std::int64_t index) {
      return (index < -input.index_limit || index >= input.index_limit) &&
             message.find(fmt::format("index {} is", index)) != std::string::npos;
    });
    if (bad != values.end())
      return fmt::format("; input '{}' has it at position {}", input.name, bad - values.begin());
  }
  return "";
}

RunResult simulate_with_progress(const Platform& platform, const Program& program,
                                 const NamedTensors& inputs, RunOptions options,
                                 bool shows_progress) {
  ProgressBar bar;
  if (bar.is_shown() && shows_progress) {
    options.on_progress = [&](double share, const Layer& layer) { bar.update(share, layer.name); };
  }
  return simulate(platform.chip, program, inputs, options);
}

}  // namespace

RunOutcome run_workload(const Arguments& arguments, OutputFiles& files) {
  const Platform platform = platform_for(arguments, PlatformUse::kRun);

  require(!arguments.checks_memory || platform.chip.hbm.model == HbmModel::kDetailed,
          "--check-memory needs --set hbm.model=detailed");
  if (platform.is_gpu) return run_on_gpu(arguments, platform, files);
  const std::string& name = arguments.workload.workload;
  const bool is_llm = is_llm_job(name);
  require(
      arguments.slice.parallel.empty() || is_llm || (!is_collective(name) && !is_job_file(name)),
      "--parallel is for models; {} uses all chips of its --slice", name);
  std::optional<Slice> chosen = choose_slice(arguments.slice, platform, is_collective(name));
  Slice* slice = chosen ? &*chosen : nullptr;
  require(is_llm || slice == nullptr || !slice->shards_weights,
          "--parallel fsdp is for jobs of 'kind: llm'");
  Workload workload =
      is_llm ? prepare_llm(arguments.workload, platform, slice, !arguments.slice.parallel.empty(),
                           arguments.timing_only)
             : prepare_workload(arguments.workload, platform,
                                {.for_timing_only = arguments.timing_only, .slice = slice});
  Program& program = workload.program;
  const bool timing_only = arguments.timing_only && !program.firmware;
  if (program.firmware) add_firmware_notes(arguments, program, workload.notes);
  const NamedTensors inputs = in_context(name, [&] {
    return complete_inputs(program, std::move(workload.inputs), arguments.seed, timing_only,
                           workload.notes);
  });
  if (timing_only && !arguments.outputs.empty()) {
    workload.notes.emplace_back("--timing-only computes no values, so no outputs are written");
  }
  require(program.stages.empty() || (arguments.faults.empty() && arguments.debug.dumps.empty() &&
                                     !arguments.debug.checks_hazards && !arguments.debug.gdb_port),
          "a topology is a program for each layer, so it takes no --faults, --dump, "
          "--check-hazards or --gdb");
  require(
      program.launches.empty() || (!arguments.debug.checks_hazards && !arguments.debug.gdb_port),
      "each step is a program of its own, so --check-hazards and --gdb take a job of one step");
  std::vector<PlannedFault> faults;
  if (!arguments.faults.empty()) faults = read_fault_file(arguments.faults, platform.chip, program);
  require(faults.empty() || !timing_only,
          "--faults needs the values for faults of a memory, and --timing-only skips those");
  RunCosim cosim(arguments, platform, program, workload.notes);
  RunDebug debugging(arguments, platform, program, slice, files, workload.notes);
  if (!timing_only) reserve_outputs(arguments.outputs, names_of(program.outputs));
  for (const std::string& note : workload.notes) tell("note", note);

  RunOptions options = {timing_only,     arguments.max_cycles,
                        cosim.backend(), {arguments.checks_memory},
                        faults,          arguments.fault_seed.value_or(arguments.seed)};
  options.topology = slice == nullptr ? nullptr : &slice->topology;
  options.ici = &platform.ici;
  options.missing_input = [&](const ProgramTensor& input) {
    return seeded_input(input, arguments.seed);
  };
  Timeline timeline;
  std::optional<TraceWriter> trace;
  if (!arguments.trace.empty())
    trace.emplace(files.open(arguments.trace), names_of(program.layers), platform.chip.clock);
  options.on_loaded = [&](Chip& chip) {
    debugging.attach(chip);
    if (!arguments.html.empty()) chip.context().observers.push_back(&timeline);
    if (trace) chip.context().observers.push_back(&*trace);
  };
  if (!arguments.memory_trace.empty()) options.probes.trace = &files.open(arguments.memory_trace);
  const Stopwatch simulating;
  RunResult result = in_context(name, [&] {
    return simulate_with_progress(platform, program, inputs, options,
                                  !program.firmware && arguments.debug.log.empty());
  });
  debugging.finish(result, files);
  const double simulate_seconds = simulating.seconds();
  if (program.firmware) name_layers(program, result);
  // After a wrong word, an index out of range is the chip's doing.
  if (result.fault && result.fault->kind == Fault::Kind::kBadInput && result.ecc.undetected == 0 &&
      !program.firmware) {
    throw InputError("{}: {}{}", name, result.fault->message,
                     origin_of_index(result.fault->message, program, inputs));
  }

  std::vector<std::string> paths =
      stage_outputs(arguments.outputs, names_of(program.outputs), result.outputs, files);
  const std::size_t told = workload.notes.size();
  cosim.finish(result, files, workload.notes);
  if (!result.fault) add_ecc_notes(result.ecc, options.faults, result.cycles, workload.notes);
  if (platform.chip.compiler.wants_fewest_folds)
    add_fold_note(platform.chip.mxu, program, result, workload.notes);
  for (const std::string& note : std::span(workload.notes).subspan(told)) tell("note", note);

  const RunReport report = {platform,
                            name,
                            program,
                            result,
                            timing_only,
                            std::move(paths),
                            workload.notes,
                            arguments.usage(workload.compile_seconds, simulate_seconds),
                            slice,
                            workload.collective,
                            arguments.overrides,
                            workload.llm};
  if (result.fault) tell("error", result.fault->message);
  nlohmann::ordered_json json = run_json(report);
  std::string text = result.fault       ? ""
                     : program.firmware ? firmware_text(report)
                                        : run_text(report);
  cosim.add_to_report(json, text);
  debugging.add_to_report(result, json, text);
  // Standard output is the firmware's own.
  if (program.firmware && arguments.json != "-") std::cerr << std::exchange(text, "");
  if (trace) trace->finish(json["layers"]);
  if (!arguments.csv.empty())
    files.add(arguments.csv, [&](std::ostream& out) { write_layers_csv(report, out); });
  if (!arguments.html.empty()) {
    nlohmann::ordered_json data = run_page_data(report, json);
    data["timeline"] = timeline.json(result.cycles);
    files.add(arguments.html, [&](std::ostream& out) { write_page("run", data, out); });
  }
  return {std::move(json), text};
}

ExitCode run_command(const Arguments& arguments) {
  OutputFiles files;
  const auto [json, text] = run_workload(arguments, files);
  deliver(arguments, files, json, text);
  return json.contains("error") ? kSystemFailed : kDone;
}

}  // namespace tvp
