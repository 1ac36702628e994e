#include "compiler/program/elf_file.h"
#include "platforms/program_fit.h"
#include "runtime/files/input_tensors.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/executable_file.h"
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
  Executable executable = read_executable(options, platform);
  const Program& program = executable.program;
  in_context(options.workload, [&] {
    require(program.firmware || (options.dims.empty() && options.dumped_tensors.empty()),
            "it is compiled already; give --dim and --dump-tensor to 'compile'");
    refuse_onnx_options(options);
    require(options.precision.empty() || !program.firmware, "--precision is not for firmware");
    require(options.precision.empty() || options.precision == program.precision,
            "it was compiled with --precision {}", program.precision);
    require(!options.wants_listing || program.firmware,
            "a compiled program has no listing; give its source, or use objdump");
    check_fits(program, platform);
    if (!executable.has_own_inputs) return;
    refuse_inputs_of_job(options);
    require(options.seed == WorkloadOptions().seed || options.seed == executable.seed,
            "its data was drawn with --seed {}; for faults, give --fault-seed", executable.seed);
  });
  if (executable.is_timing_only && !options.timing_only)
    executable.notes.emplace_back("it was compiled with --timing-only, so it computes no values");
  if (program.firmware) {
    prepare_firmware(options, platform, executable);
  } else if (!executable.has_own_inputs) {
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
