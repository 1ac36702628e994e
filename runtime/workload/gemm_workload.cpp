#include "compiler/frontends/gemm/gemm.h"
#include "runtime/files/input_tensors.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/gpu_gemm.h"
#include "runtime/workload/workload_kinds.h"
#include "support/input_error.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::string_view kGemmPrefix = "gemm:";

Shape gemm_sizes(const std::string& workload) {
  Shape mnk;
  for (const std::string& size : split(lower_case(workload).substr(kGemmPrefix.size()), 'x'))
    mnk.push_back(parse_integer(trimmed(size)).value_or(0));
  require(mnk.size() == 3 && std::ranges::min(mnk) > 0,
          "write gemm:MxNxK with three positive sizes, as in gemm:1024x512x256");
  return mnk;
}

Executable build_gemm_for_tpu(const WorkloadOptions& options, const Platform& platform) {
  Executable executable;
  executable.slice = slice_for_model(options, platform);
  executable.inputs = given_inputs(options);
  const Stopwatch compiling;
  in_context(options.workload, [&] {
    refuse_onnx_options(options);
    Graph graph;
    add_gemm(graph, gemm_sizes(options.workload), options.precision == "int8");
    compile_model(graph, options.precision.empty() ? "bf16" : options.precision, options, platform,
                  executable);
  });
  executable.compile_seconds = compiling.seconds();
  return executable;
}

Executable build_gemm_for_gpu(const WorkloadOptions& options, const Platform& platform) {
  return in_context(options.workload, [&] {
    Executable executable =
        build_gpu_gemm(gemm_sizes(options.workload), options.precision, platform);
    executable.inputs = given_inputs(options);
    return executable;
  });
}

WorkloadKnobs inspect_gemm(const std::string& workload) {
  Graph graph;
  in_context(workload, [&] { add_gemm(graph, gemm_sizes(workload), false); });
  return {};
}

}  // namespace

WorkloadKind gemm_workload() {
  return {
      .matches = [](const std::string& name) { return lower_case(name).starts_with(kGemmPrefix); },
      .build_for_tpu = build_gemm_for_tpu,
      .build_for_gpu = build_gemm_for_gpu,
      .inspect = inspect_gemm};
}

}  // namespace tvp
