#include "runtime/validate/timed_graph.h"

#include "compiler/compiler.h"
#include "runtime/session/session.h"

namespace tvp {

Simulated time_executable(Executable executable, const Platform& platform) {
  const Program& program = executable.program;
  std::uint64_t bytes = 0;
  for (const ProgramTensor& tensor : joined(program.inputs, program.outputs))
    bytes += tensor.stored_bytes();
  for (const PackedConstant& constant : program.constants)
    bytes += element_count(constant.shape) * size_of(constant.stored);
  const auto product = std::ranges::find_if(
      program.layers, [](const Layer& layer) { return !layer.product.empty(); });
  const ProductMode mode = product == program.layers.end() ? ProductMode::kBf16 : product->mode;
  const PeakTimes peaks = {
      2 * static_cast<double>(program.macs) / platform.peak_flops(mode),
      static_cast<double>(bytes) / static_cast<double>(platform.chip.hbm.bandwidth())};

  std::vector<std::string> notes = executable.notes;
  Session session(platform);
  const Result run = session.run(session.load(std::move(executable)), {.timing_only = true});
  if (run.fault) throw std::runtime_error(run.fault->message);
  return {run.seconds(), peaks, std::move(notes)};
}

Simulated time_graph(Graph& graph, Precision precision, const Platform& platform) {
  Program program =
      compile(graph, platform.target(), {.precision = precision, .for_timing_only = true});
  return time_executable(executable_of("row", std::move(program)), platform);
}

}  // namespace tvp
