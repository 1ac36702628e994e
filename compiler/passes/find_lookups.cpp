// Turns each gather of whole rows from a weight or an input into a Lookup, together with the
// weighting, sum and mean that pool it. A TPU runs those on its SparseCores.
#include <algorithm>
#include <limits>

#include "compiler/ir/tensor/evaluate.h"
#include "compiler/passes/passes.h"

namespace tvp {
namespace {

// A SparseCore's command has 32 bits for each count, and strides of up to 2^30 bytes.
constexpr std::int64_t kMostRows = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t kLongestStride = 1 << 27;

bool reads_whole(const Value& value, const Node& node) {
  return value.node == &node && value.view.is_dense() && value.elements() == node.elements();
}

bool is_list(const View& view) {
  return view.windows.empty() && view.limits.empty() && std::abs(view.strides[0]) <= kLongestStride;
}

bool is_readable(const Value& value, const StorageTypes& storage) {
  const ElementType stored = storage.of(*value.node);
  return !value.view.is_run_time() && (stored == ElementType::kF32 || stored == ElementType::kBf16);
}

// As [rows, width].
std::optional<View> table_of(const Node& gather) {
  const auto* indexing = gather.as<op::Gather>();
  if (indexing == nullptr || indexing->dim != 0 || gather.is_static || !is_float(gather.type) ||
      gather.region != nullptr)
    return std::nullopt;
  const Value& data = gather.inputs[0];
  const std::int64_t width = gather.elements() / gather.space[0];
  if (!data.node->is<op::Constant, op::Input>() || width < 2 || width > kLongestStride ||
      std::max(indexing->limit, gather.space[0]) > kMostRows || !data.view.windows.empty() ||
      !is_list(gather.inputs[1].view)) {
    return std::nullopt;
  }
  std::optional<View> table = data.view.sliced(0, 0, 1).reshaped({1, width});
  if (!table || table->strides[1] != 1) return std::nullopt;
  // A constant is stored a row at a time, so its rows must not overlap.
  if (data.node->is_static && indexing->limit > data.node->elements() / width) return std::nullopt;
  table->shape[0] = indexing->limit;
  table->strides[0] = indexing->limit == 1 ? 0 : indexing->stride;
  return is_list(*table) ? table : std::nullopt;
}

// One weight for each gathered row, if that is what `product` multiplies the rows by.
std::optional<Value> weights_of(const Node* product, const Node& gather, std::int64_t width) {
  if (product == nullptr || !product->is_map(VectorOp::kMul)) return std::nullopt;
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
  if (sum == nullptr || !sum->is_reduce(VectorOp::kAdd) || !reads_whole(sum->inputs[0], rows))
    return 0;
  const std::vector<bool> along = sum->along();
  std::int64_t inside = 1;
  std::int64_t size = 1;
  for (std::size_t d = sum->space.size(); d-- > 0;) {
    if (along[d] && sum->space[d] > 1 && inside != width * size) return 0;
    if (along[d]) size *= sum->space[d];
    inside *= sum->space[d];
  }
  return size;
}

bool is_mean(const Node* quotient, const Node& sum, std::int64_t size) {
  return quotient != nullptr && quotient->is_map(VectorOp::kDiv) &&
         reads_whole(quotient->inputs[0], sum) && quotient->inputs[1].node->is_static &&
         quotient->inputs[1].node->elements() == 1 &&
         uniform_value(quotient->inputs[1]) == static_cast<double>(size);
}

}  // namespace

void find_lookups(Module& module) {
  if (!module.options.has_lookup_units) return;
  const Graph& graph = module.graph;
  const std::vector<Node*> nodes = graph.needed_nodes();
  std::unordered_map<const Node*, Node*> only_user;  // null if there are more, or it is in a region
  const auto add_user = [&](const Value& value, Node* user) {
    if (!only_user.emplace(value.node, user).second) only_user[value.node] = nullptr;
  };
  for (const Node* result : graph.result_nodes()) only_user[result] = nullptr;
  for (Node* node : nodes) {
    for (const Value& input : node->inputs)
      add_user(input, node->region == nullptr ? node : nullptr);
  }

  for (Node* gather : nodes) {
    const std::optional<View> table = table_of(*gather);
    if (!table || !is_readable(gather->inputs[0], module.storage)) continue;
    const std::int64_t width = table->shape[1];
    const Node* reader = only_user[gather];
    if (width >= kSmallestFedBlock && reader != nullptr && reader->is<op::Contract>()) continue;
    const std::int64_t bytes = gather->elements() * size_of(module.storage.of(*gather));
    if (graph.is_traced() && bytes < module.options.smallest_offloaded_gather) continue;
    std::vector<Value> inputs = {{gather->inputs[0].node, *table}, gather->inputs[1]};
    std::vector<Node*> chain = {gather};
    std::optional<Value> weights = weights_of(only_user[gather], *gather, width);
    if (weights && !is_readable(*weights, module.storage)) weights.reset();
    if (weights) {
      inputs.push_back(*weights);
      chain.push_back(only_user[gather]);
    }
    const std::int64_t size = bag_size_of(only_user[chain.back()], *chain.back(), width);
    if (size > 0) chain.push_back(only_user[chain.back()]);
    const bool divides =
        size > 0 && !weights && is_mean(only_user[chain.back()], *chain.back(), size);
    if (divides) chain.push_back(only_user[chain.back()]);

    op::Lookup operation = {divides, {}};
    for (const Node* node : chain) {
      if (std::ranges::count(operation.origins, node->origin) == 0)
        operation.origins.push_back(node->origin);
    }
    Node& lookup = *chain.back();
    lookup.space = {gather->space[0] / std::max<std::int64_t>(size, 1), width};
    lookup.operation = std::move(operation);
    lookup.inputs = std::move(inputs);
  }
}

}  // namespace tvp
