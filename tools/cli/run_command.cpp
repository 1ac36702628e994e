

#include <cctype>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/run_cosim.h"
#include "tools/report/progress_bar.h"
#include "tools/report/run_report.h"
#include "tools/workload/npy.h"

namespace tvp {
namespace {

// A tensor's name may hold anything, and may not lead out of the folder.
std::string file_name_for(const std::string& tensor, std::set<std::string>& taken) {
  constexpr std::size_t kLongest = 120;
  std::string stem = tensor.empty() ? "_" : tensor.substr(0, kLongest);
  for (char& letter : stem) {
    const bool is_inner_mark = &letter != stem.data() && (letter == '.' || letter == '-');
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && !is_inner_mark) letter = '_';
  }
  std::string name = stem;
  for (int copy = 2; !taken.insert(lower_case(name)).second; ++copy)
    name = fmt::format("{}_{}", stem, copy);
  return name + ".npy";
}

std::vector<std::string> stage_outputs(const std::string& folder, const Program& program,
                                       const RunResult& result, OutputFiles& files) {
  std::vector<std::string> paths;
  std::set<std::string> taken;
  for (std::size_t i = 0; !folder.empty() && i < result.outputs.size(); ++i) {
    paths.push_back(std::filesystem::path(folder) / file_name_for(program.outputs[i].name, taken));
    files.add(paths.back(), [&](std::ostream& out) { write_npy(result.outputs[i], out); });
  }
  return paths;
}

// VmHWM is this program's own peak; getrusage's would start from that of the process that ran it.
std::uint64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * kKiB;
}

RunResult simulate_with_progress(const Arguments& arguments, const Platform& platform,
                                 const Program& program, const NamedTensors& inputs,
                                 ArrayBackend* backend) {
  ProgressBar bar;
  RunOptions options = {arguments.timing_only, arguments.max_cycles, backend};
  if (bar.is_shown()) {
    options.on_progress = [&](double share, const Layer& layer) { bar.update(share, layer.name); };
  }
  return simulate(platform.chip, program, inputs, options);
}

}  // namespace

ExitCode run_command(const Arguments& arguments) {
  const Platform platform = arguments.chosen_platform();
  const std::string& name = arguments.workload.workload;
  Workload workload =
      prepare_workload(arguments.workload, platform, {.for_timing_only = arguments.timing_only});
  const Program& program = workload.program;
  const NamedTensors inputs = in_context(name, [&] {
    return complete_inputs(program, std::move(workload.inputs), arguments.seed,
                           arguments.timing_only, workload.notes);
  });
  if (arguments.timing_only && !arguments.outputs.empty()) {
    workload.notes.emplace_back("--timing-only computes no values, so no outputs are written");
  }
  RunCosim cosim(arguments, platform, program, workload.notes);
  for (const std::string& note : workload.notes) tell("note", note);

  const Stopwatch simulating;
  RunResult result = in_context(name, [&] {
    return simulate_with_progress(arguments, platform, program, inputs, cosim.backend());
  });
  const double simulate_seconds = simulating.seconds();
  if (result.fault && result.fault->kind == Fault::Kind::kBadInput) {
    throw InputError("{}: {}", name, result.fault->message);
  }

  OutputFiles files;
  std::vector<std::string> paths = stage_outputs(arguments.outputs, program, result, files);
  const std::size_t told = workload.notes.size();
  cosim.finish(result, files, workload.notes);
  for (const std::string& note : std::span(workload.notes).subspan(told)) tell("note", note);
  const double other_seconds = arguments.seconds_before_main + arguments.since_main.seconds() -
                               workload.compile_seconds - simulate_seconds;
  const RunReport report = {
      platform,
      name,
      program,
      result,
      arguments.timing_only,
      std::move(paths),
      workload.notes,
      {other_seconds, workload.compile_seconds, simulate_seconds, peak_resident_bytes()}};
  if (result.fault) tell("error", result.fault->message);
  nlohmann::ordered_json json = run_json(report);
  std::string text = result.fault ? "" : run_text(report);
  cosim.add_to_report(json, text);
  deliver(arguments, files, json, text);
  return result.fault ? kSystemFailed : kDone;
}

}  // namespace tvp
