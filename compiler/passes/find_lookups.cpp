#include "compiler/passes/find_lookups.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "compiler/ir/tensor/fold.h"
#include "compiler/passes/vector_code.h"

namespace tvp {
namespace {

// A SparseCore's command has 32 bits for each count, and strides of up to 2^30 bytes.
constexpr std::int64_t kMostRows = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t kLongestStride = 1 << 27;

bool reads_whole(const Value& value, const Node& node) {
  return value.node == &node && value.view.is_dense() && value.elements() == node.elements();
}

bool is_list(const View& view) {
  return view.windows.empty() && std::abs(view.strides[0]) <= kLongestStride;
}

bool is_readable(const Value& value, Precision precision) {
  const ElementType stored = stored_type(*value.node, precision);
  return stored == ElementType::kF32 || stored == ElementType::kBf16;
}

// As [rows, width].
std::optional<View> table_of(const Node& gather) {
  if (gather.primitive != Primitive::kGather || gather.is_static || !is_float(gather.type) ||
      !gather.along[0])
    return std::nullopt;
  const Value& data = gather.inputs[0];
  const bool is_constant = data.node->primitive == Primitive::kConstant;
  const std::int64_t width = gather.elements() / gather.space[0];
  if ((!is_constant && data.node->primitive != Primitive::kInput) || width < 2 ||
      width > kLongestStride || std::max(gather.index_limit, gather.space[0]) > kMostRows ||
      !data.view.windows.empty() || !is_list(gather.inputs[1].view)) {
    return std::nullopt;
  }
  std::optional<View> table = data.view.sliced(0, 0, 1).reshaped({1, width});
  if (!table || table->strides[1] != 1) return std::nullopt;
  table->shape[0] = gather.index_limit;
  table->strides[0] = gather.index_limit == 1 ? 0 : gather.index_stride;
  return is_list(*table) ? table : std::nullopt;
}

// One weight for each gathered row, if that is what `product` multiplies the rows by.
std::optional<Value> weights_of(const Node* product, const Node& gather, std::int64_t width) {
  if (product == nullptr || product->primitive != Primitive::kMap || product->op != VectorOp::kMul)
    return std::nullopt;
  const std::size_t rows = product->inputs[0].node == &gather ? 0 : 1;
  const Value& other = product->inputs[1 - rows];
  if (!reads_whole(product->inputs[rows], gather) || !other.view.windows.empty())
    return std::nullopt;
  const std::optional<View> view = other.view.reshaped({gather.space[0], width});
  if (!view || view->varies(1) || !is_list(*view)) return std::nullopt;
  return Value{other.node, view->sliced(1, 0, 1).reshaped({gather.space[0]}).value()};
}

// How many consecutive rows `sum` adds up, or 0 if it does something else.
std::int64_t bag_size_of(const Node* sum, const Node& rows, std::int64_t width) {
  if (sum == nullptr || sum->primitive != Primitive::kReduce || sum->op != VectorOp::kAdd ||
      !reads_whole(sum->inputs[0], rows))
    return 0;
  std::int64_t inside = 1;
  std::int64_t size = 1;
  for (std::size_t d = sum->space.size(); d-- > 0;) {
    if (sum->along[d] && sum->space[d] > 1 && inside != width * size) return 0;
    if (sum->along[d]) size *= sum->space[d];
    inside *= sum->space[d];
  }
  return size;
}

bool is_mean(const Node* quotient, const Node& sum, std::int64_t size) {
  return quotient != nullptr && quotient->primitive == Primitive::kMap &&
         quotient->op == VectorOp::kDiv && reads_whole(quotient->inputs[0], sum) &&
         quotient->inputs[1].node->is_static && quotient->inputs[1].node->elements() == 1 &&
         uniform_value(quotient->inputs[1]) == static_cast<double>(size);
}

}  // namespace

void find_lookups(const Graph& graph, Precision precision) {
  const std::vector<Node*> nodes = graph.needed_nodes();
  std::unordered_map<const Node*, Node*> only_user;  // null if there are more
  const auto add_user = [&](const Value& value, Node* user) {
    if (!only_user.emplace(value.node, user).second) only_user[value.node] = nullptr;
  };
  for (const Output& output : graph.outputs()) add_user(output.value, nullptr);
  for (Node* node : nodes) {
    for (const Value& input : node->inputs) add_user(input, node);
  }

  for (Node* gather : nodes) {
    const std::optional<View> table = table_of(*gather);
    if (!table || !is_readable(gather->inputs[0], precision)) continue;
    const std::int64_t width = table->shape[1];
    std::vector<Value> inputs = {{gather->inputs[0].node, *table}, gather->inputs[1]};
    std::vector<Node*> chain = {gather};
    std::optional<Value> weights = weights_of(only_user[gather], *gather, width);
    if (weights && !is_readable(*weights, precision)) weights.reset();
    if (weights) {
      inputs.push_back(*weights);
      chain.push_back(only_user[gather]);
    }
    const std::int64_t size = bag_size_of(only_user[chain.back()], *chain.back(), width);
    if (size > 0) chain.push_back(only_user[chain.back()]);
    const bool divides =
        size > 0 && !weights && is_mean(only_user[chain.back()], *chain.back(), size);
    if (divides) chain.push_back(only_user[chain.back()]);

    Node& lookup = *chain.back();
    for (const Node* node : chain) {
      if (std::ranges::count(lookup.merged_origins, node->origin) == 0)
        lookup.merged_origins.push_back(node->origin);
    }
    lookup.space = {gather->space[0] / std::max<std::int64_t>(size, 1), width};
    lookup.primitive = Primitive::kLookup;
    lookup.op = divides ? VectorOp::kDiv : VectorOp::kAdd;
    lookup.along = {false, false};
    lookup.inputs = std::move(inputs);
  }
}

}  // namespace tvp
