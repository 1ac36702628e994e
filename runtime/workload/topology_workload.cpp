#include <set>

#include "runtime/files/input_tensors.h"
#include "runtime/files/topology_file.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/workload_kinds.h"
#include "support/input_error.h"
#include "support/stopwatch.h"

namespace tvp {
namespace {

// Each layer is a program of its own, so that all layers' tensors need not fit in HBM together.
Executable build_topology(const WorkloadOptions& options, const Platform& platform) {
  require(!slice_for_model(options, platform), "a topology runs on one chip");
  refuse_onnx_options(options);
  Executable executable;
  executable.inputs = given_inputs(options);
  const std::vector<TopologyLayer> layers = read_topology(options.workload, executable.notes);
  const Stopwatch compiling;
  Program& whole = executable.program;
  whole.precision = options.precision.empty() ? "bf16" : options.precision;
  CompileOptions compile_options =
      compile_options_for(options, precision_named(whole.precision), executable);
  std::set<std::string> tensors;
  std::string listing;
  for (const TopologyLayer& layer : layers) {
    std::string tensor = layer.name;
    while (!tensors.insert(tensor).second) tensor += fmt::format("_{}", whole.stages.size());
    Graph graph;
    compile_options.first_layer = whole.layers.size();
    const Program& stage = whole.stages.emplace_back(
        in_context(fmt::format("{}: layer '{}'", layer.place, layer.name), [&] {
          add_topology_layer(graph, layer, tensor,
                             whole.precision == "int8" ? ElementType::kI8 : ElementType::kF32);
          return compile(graph, platform.target(), compile_options);
        }));
    whole.layers.push_back(stage.layers.at(0));
    whole.inputs.insert(whole.inputs.end(), stage.inputs.begin(), stage.inputs.end());
    whole.outputs.push_back(stage.outputs.at(0));
    whole.macs += stage.macs;
    whole.hbm_bytes = std::max(whole.hbm_bytes, stage.hbm_bytes);
    listing += std::exchange(executable.listing, "");
  }
  executable.listing = std::move(listing);
  executable.compile_seconds = compiling.seconds();
  return executable;
}

WorkloadKnobs inspect_topology(const std::string& file) {
  std::vector<std::string> notes;
  read_topology(file, notes);
  return {};
}

}  // namespace

WorkloadKind topology_workload() {
  return {
      .matches = is_topology_file, .build_for_tpu = build_topology, .inspect = inspect_topology};
}

}  // namespace tvp
