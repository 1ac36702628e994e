#include <nlohmann/json.hpp>

#include "compiler/program/elf_file.h"
#include "runtime/workload/gpu_workload.h"
#include "runtime/workload/topology_file.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"

namespace tvp {

ExitCode compile_command(const Arguments& arguments) {
  require(!arguments.program_file.empty() || arguments.listing,
          "give -o FILE.elf, --listing, or both");
  require(!is_topology_file(arguments.workload.workload),
          "a topology is a program for each layer; give it to 'run'");
  require(!is_job_file(arguments.workload.workload),
          "a job is not compiled ahead; give it to 'run'");
  const Platform platform = arguments.chosen_platform();
  if (platform.is_gpu) {
    require(arguments.program_file.empty(),
            "a GPU takes PTX, which --listing prints; -o is for TPUs");
    const std::string ptx = prepare_gpu_workload(arguments.workload, platform).ptx;
    OutputFiles none;
    deliver(arguments, none, {{"platform", platform.name}, {"listing", ptx}}, ptx);
    return kDone;
  }
  std::string listing;
  const Workload workload = prepare_workload(arguments.workload, platform,
                                             {.listing = arguments.listing ? &listing : nullptr});
  const Program& program = workload.program;
  require(!program.firmware, "{}: firmware is compiled already; give it to 'run'",
          arguments.workload.workload);
  in_context(arguments.workload.workload, [&] { check_inputs(program, workload.inputs); });
  for (const std::string& note : workload.notes) tell("note", note);

  OutputFiles files;
  nlohmann::ordered_json json = {{"platform", platform.name},
                                 {"precision", program.precision},
                                 {"program_bytes", program.ram.size()},
                                 {"hbm_bytes", program.hbm_bytes},
                                 {"macs", program.macs},
                                 {"notes", workload.notes}};
  if (arguments.listing) json["listing"] = listing;
  if (!arguments.program_file.empty()) {
    files.add(arguments.program_file, [&](std::ostream& out) { write_elf(program, out); });
    json["file"] = arguments.program_file;
    listing += fmt::format("{}: {} layers for {} in {}, {} of program, {} of HBM\n",
                           printable(arguments.program_file), program.layers.size(),
                           printable(platform.name), program.precision,
                           format_bytes(program.ram.size()), format_bytes(program.hbm_bytes));
  }
  deliver(arguments, files, json, listing);
  return kDone;
}

}  // namespace tvp
