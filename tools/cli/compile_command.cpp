#include "compiler/program/elf_file.h"
#include "runtime/files/job_file.h"
#include "runtime/files/topology_file.h"
#include "runtime/report/json.h"
#include "runtime/workload/build_executable.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"

namespace tvp {

ExitCode compile_command(const Arguments& arguments) {
  const std::string& file = arguments.program_file;
  require(!file.empty() || arguments.workload.wants_listing,
          "give -o FILE.elf, --listing, or both");
  require(!is_topology_file(arguments.workload.workload),
          "a topology is a program for each layer; give it to 'run'");
  require(!is_job_file(arguments.workload.workload),
          "a job is not compiled ahead; give it to 'run'");
  const Platform platform = arguments.platform_for(PlatformUse::kAny);
  require(!platform.is_gpu || file.empty(),
          "a GPU takes PTX, which --listing prints; -o is for TPUs");
  const Executable executable = build_executable(arguments.workload, platform);
  const Program& program = executable.program;
  require(!program.firmware, "{}: firmware is compiled already; give it to 'run'",
          executable.workload);
  for (const std::string& note : executable.notes) tell("note", note);

  OutputFiles files;
  Json json = {{"platform", platform.name},
               {"precision", program.precision},
               {"program_bytes", program.ram.size()},
               {"hbm_bytes", program.hbm_bytes},
               {"macs", program.macs},
               {"notes", executable.notes}};
  std::string text = executable.listing;
  if (arguments.workload.wants_listing) json["listing"] = text;
  if (!file.empty()) {
    files.add(file, [&](std::ostream& out) { write_elf(program, out); });
    json["file"] = file;
    text += fmt::format("{}: {} layers for {} in {}, {} of program, {} of HBM\n", printable(file),
                        program.layers.size(), printable(platform.name), program.precision,
                        format_bytes(program.ram.size()), format_bytes(program.hbm_bytes));
  }
  deliver(arguments, files, json, text);
  return kDone;
}

}  // namespace tvp
