#include "compiler/frontends/onnx/input_shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/input_error.h"

namespace tvp::onnx {
namespace {

using Symbols = std::map<std::string, std::int64_t>;

std::string describe(const std::vector<Dimension>& shape, const Symbols& symbols) {
  std::vector<std::string> parts;
  for (const Dimension& dim : shape) {
    std::string text = dim.size ? std::to_string(*dim.size) : dim.symbol.empty() ? "?" : dim.symbol;
    if (!dim.size && symbols.contains(dim.symbol))
      text += fmt::format("={}", symbols.at(dim.symbol));
    parts.push_back(text);
  }
  return fmt::format("[{}]", fmt::join(parts, ","));
}

void match(const InputDef& input, const Shape& given, Symbols& symbols) {
  if (!input.shape) return;
  const std::vector<Dimension>& declared = *input.shape;
  const Symbols before = symbols;
  bool agrees = declared.size() == given.size();
  for (std::size_t d = 0; agrees && d < given.size(); ++d) {
    if (declared[d].size) {
      agrees = declared[d].size == given[d];
    } else if (!declared[d].symbol.empty()) {
      agrees = symbols.emplace(declared[d].symbol, given[d]).first->second == given[d];
    }
  }
  if (!agrees) {
    throw InputError("input '{}' has shape {}, but the model takes {}", input.name,
                     to_string(given), describe(declared, before));
  }
}

void check_names(const GraphDef& graph, const ImportOptions& options) {
  std::vector<std::string> names;
  std::set<std::string> symbols;
  for (const InputDef& input : graph.inputs) {
    if (!graph.initializers.contains(input.name)) names.push_back(input.name);
    for (const Dimension& dim : input.shape.value_or(std::vector<Dimension>()))
      symbols.insert(dim.symbol);
  }
  symbols.erase("");
  for (const auto& [name, tensor] : options.inputs) {
    require(std::ranges::count(graph.inputs, name, &InputDef::name) > 0,
            "there is no input '{}'; the inputs are: {}", name, fmt::join(names, ", "));
  }
  for (const auto& [symbol, size] : options.dims) {
    require(symbols.contains(symbol), "there is no dimension '{}'; the symbolic dimensions are: {}",
            symbol, symbols.empty() ? "none" : fmt::to_string(fmt::join(symbols, ", ")));
  }
}

}  // namespace

std::map<std::string, Shape> resolve_input_shapes(const GraphDef& graph,
                                                  const ImportOptions& options,
                                                  std::vector<std::string>& notes) {
  check_names(graph, options);
  Symbols symbols = options.dims;
  std::map<std::string, Shape> shapes;
  for (const InputDef& input : graph.inputs) {
    const auto given = options.inputs.find(input.name);
    if (given == options.inputs.end()) continue;
    match(input, given->second.shape, symbols);
    shapes[input.name] = given->second.shape;
  }

  for (const InputDef& input : graph.inputs) {
    if (shapes.contains(input.name) || graph.initializers.contains(input.name)) continue;
    require(input.shape.has_value(),
            "input '{0}' has no declared shape, so give it with --input {0}=FILE", input.name);
    Shape& shape = shapes[input.name];
    for (const Dimension& dim : input.shape.value()) {
      if (!dim.size && dim.symbol.empty()) {
        notes.push_back(fmt::format(
            "axis {0} of input '{1}' has no size, so it is 1; give the input with --input {1}=FILE",
            shape.size(), input.name));
      } else if (!dim.size && symbols.emplace(dim.symbol, 1).second) {
        notes.push_back(fmt::format(
            "dimension '{0}' is not set, so it is 1; set it with --dim {0}=N", dim.symbol));
      }
      shape.push_back(dim.size ? *dim.size : dim.symbol.empty() ? 1 : symbols.at(dim.symbol));
    }
  }
  return shapes;
}

}  // namespace tvp::onnx
