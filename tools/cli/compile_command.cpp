#include "runtime/report/json.h"
#include "runtime/workload/executable_file.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"

namespace tvp {
namespace {

std::uint64_t code_bytes(const Program& program) {
  std::uint64_t bytes = program.ram.size();
  for (const Program& step : program.steps) bytes += step.ram.size();
  for (const Program& stage : program.stages) bytes += stage.ram.size();
  return bytes;
}

}  // namespace

ExitCode compile_command(const Arguments& arguments) {
  const std::string& file = arguments.program_file;
  require(!file.empty() || arguments.workload.wants_listing,
          "give -o FILE.elf, --listing, or both");
  const Platform platform = arguments.platform_for(PlatformUse::kAny);
  require(!platform.is_gpu || file.empty(),
          "a GPU takes PTX, which --listing prints; -o is for TPUs");
  WorkloadOptions options = arguments.workload;
  options.timing_only = options.timing_only || file.empty();  // a listing needs no weights
  const Executable executable = build_executable(options, platform);
  const Program& program = executable.program;
  require(!program.firmware, "{}: firmware is compiled already; give it to 'run'",
          executable.workload);
  require(executable.has_own_inputs || !arguments.given_options.contains("--seed"),
          "{}: only a job's seeded data is compiled in; give --seed to 'run'", executable.workload);
  for (const std::string& note : executable.notes) tell("note", note);

  OutputFiles files;
  Json json = {{"platform", platform.name},
               {"precision", program.precision},
               {"program_bytes", code_bytes(program)},
               {"hbm_bytes", program.hbm_bytes},
               {"macs", program.macs},
               {"notes", executable.notes}};
  std::string text = executable.listing;
  if (arguments.workload.wants_listing) json["listing"] = text;
  if (!file.empty()) {
    files.add(file, [&](std::ostream& out) { write_executable(executable, out); });
    json["file"] = file;
    text += fmt::format("{}: for {}, with precision {}; {} of program, {} of HBM\n",
                        printable(file), printable(platform.name), program.precision,
                        format_bytes(code_bytes(program)), format_bytes(program.hbm_bytes));
  }
  deliver(arguments, files, json, text);
  return kDone;
}

}  // namespace tvp
