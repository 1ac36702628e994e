#include "runtime/workload/build_executable.h"

#include <fmt/ranges.h>

#include "platforms/program_fit.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/trial_runs.h"
#include "runtime/workload/workload_kinds.h"
#include "support/input_error.h"

namespace tvp {
namespace {

const std::vector<WorkloadKind>& workload_kinds() {
#define TVP_LIST_KIND(describe) describe(),
  static const std::vector<WorkloadKind> kinds = {TVP_WORKLOAD_KINDS(TVP_LIST_KIND)};
#undef TVP_LIST_KIND
  return kinds;
}

void check_machine_options(const WorkloadOptions& options, const Platform& platform) {
  require(options.precision.empty() || std::ranges::count(kPrecisions, options.precision) > 0,
          "precision is one of {}, not '{}'", fmt::join(kPrecisions, ", "), options.precision);
  require(platform.is_gpu || options.precision != "fp16",
          "--precision fp16 is for GPUs; a TPU has bf16");
  if (!options.slice.shape.empty()) platform.as_tpu("--slice");
  if (options.slice.is_twisted) platform.as_tpu("--twist");
  if (!options.slice.parallel.empty()) platform.as_tpu("--parallel");
  if (platform.is_gpu) refuse_onnx_options(options);
}

WorkloadKind::Builder builder_for(const std::string& workload, const Platform& platform) {
  for (const WorkloadKind& kind : workload_kinds()) {
    const WorkloadKind::Builder build = platform.is_gpu ? kind.build_for_gpu : kind.build_for_tpu;
    if (build != nullptr && kind.matches(workload)) return build;
  }
  throw InputError("{}: {} is a GPU, which runs gemm:MxNxK and job files of 'kind: kernel'",
                   workload, platform.name);
}

}  // namespace

Executable build_executable(const WorkloadOptions& options, const Platform& platform) {
  check_machine_options(options, platform);
  MappedFiles files;
  const MappedFiles::Collector collector(files);
  const WorkloadKind::Builder build = builder_for(options.workload, platform);
  Executable executable = quickest_by_trial(build(options, platform), options, platform, build);
  executable.files = files;
  Program& program = executable.program;
  executable.workload = options.workload;
  const bool was_compiled_earlier = !program.platform.empty();
  if (!was_compiled_earlier || !executable.has_own_inputs) executable.seed = options.seed;
  if (options.timing_only && !program.firmware && !executable.gpu) executable.is_timing_only = true;
  if (!was_compiled_earlier) {
    program.platform = platform.name;
    program.platform_keys = keys_relied_on(platform);
  }
  executable.inputs = in_context(
      options.workload, [&] { return checked_inputs(program, std::move(executable.inputs)); });
  return executable;
}

WorkloadKnobs inspect_workload(const std::string& name) {
  const WorkloadKind& kind = *std::ranges::find_if(
      workload_kinds(), [&](const WorkloadKind& one) { return one.matches(name); });
  return kind.inspect == nullptr ? WorkloadKnobs() : kind.inspect(name);
}

}  // namespace tvp
