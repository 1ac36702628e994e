#include "compiler/program/elf_file.h"
#include "platforms/program_fit.h"
#include "runtime/files/input_tensors.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/workload_kinds.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// Firmware's inputs are places in memory.
void prepare_firmware(const WorkloadOptions& options, const Platform& platform,
                      Executable& executable) {
  const Program& program = executable.program;
  require(options.slice.parallel.empty(), "--parallel is for models; firmware takes a --slice");
  if (executable.slice && !program.uses_every_chip())
    executable.notes.emplace_back(
        "it starts on the first chip alone; TVP_ON_EVERY_CHIP starts it on all");
  for (const std::string& argument : options.inputs)
    executable.memory_inputs.push_back(
        read_memory_input(argument, program, platform.chip, executable.notes));
  for (const auto& [place, tensor] : options.tensors)
    executable.memory_inputs.push_back(
        place_memory_input(place, tensor, program, platform.chip, executable.notes));
}

Executable build_from_elf(const WorkloadOptions& options, const Platform& platform) {
  Executable executable;
  executable.slice = slice_for_model(options, platform);
  const Program& program = executable.program = read_elf(options.workload);
  in_context(options.workload, [&] {
    refuse_onnx_options(options);
    require(options.precision.empty() || !program.firmware, "--precision is not for firmware");
    require(options.precision.empty() || options.precision == program.precision,
            "it was compiled with --precision {}", program.precision);
    require(!executable.slice || program.firmware,
            "a compiled program runs on one chip; give the model itself");
    check_fits(program, platform);
  });
  if (program.firmware) {
    prepare_firmware(options, platform, executable);
  } else {
    executable.inputs = given_inputs(options);
  }
  return executable;
}

bool is_elf_file(const std::string& workload) {
  return is_elf(map_file(workload)) || lower_case(workload).ends_with(".elf");
}

}  // namespace

WorkloadKind elf_workload() { return {.matches = is_elf_file, .build_for_tpu = build_from_elf}; }

}  // namespace tvp
