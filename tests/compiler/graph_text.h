#pragma once

#include <gmock/gmock.h>

#include <regex>

#include "compiler/ir/kernel/text.h"
#include "compiler/ir/kernel/verify.h"
#include "compiler/ir/tensor/control.h"
#include "compiler/ir/tensor/layers.h"
#include "compiler/ir/tensor/text.h"
#include "compiler/ir/tensor/verify.h"
#include "compiler/passes/fusion/lower_to_kernels.h"
#include "compiler/passes/passes.h"

// A test of a pass builds a few nodes, runs the pass, and compares the printed result.
namespace tvp {

using Words = std::vector<std::string>;

// The first group of each match.
inline Words all_matches(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), regex, 1), {}};
}

// Each node's operation, type and space, as in "map.add float32[4,8]".
inline Words operations_in(const Graph& graph) {
  verify(graph, "the test");
  return all_matches(to_string(graph), R"(%\d+ = ([^\]]*\]))");
}

// After all passes.
inline KernelProgram kernels_of(Graph& graph, const PassOptions& options = {}) {
  Module module(graph, options);
  run_tensor_passes(module, [&](std::string_view pass) { verify(graph, pass); });
  KernelProgram program = lower_to_kernels(module).program;
  verify(program);
  return program;
}

// What follows each "kernel N: ".
inline Words kernel_titles(const KernelProgram& program) {
  return all_matches(to_string(program), R"(kernel \d+(?: \(live\))?: (.*?)  ;)");
}

inline Value floats(Graph& graph, const std::string& name, const Shape& shape) {
  return graph.input(name, ElementType::kF32, shape);
}

inline Value weights(Graph& graph, const Shape& shape) {
  return graph.constant(
      make_tensor(std::vector(element_count(shape), 0.5), shape).converted(ElementType::kF32), "w");
}

}  // namespace tvp
