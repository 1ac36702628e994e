#include "compiler/ir/tensor/graph.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/ir/tensor/ops.h"
#include "support/input_error.h"

namespace tvp {
namespace {

constexpr std::size_t kMaxNodes = 2'000'000;
// Larger computations on constants are left to the chip.
constexpr std::int64_t kMaxFoldedPositions = std::int64_t{1} << 28;

bool is_precise(const Node& node) {
  if (node.primitive == Primitive::kInput || node.primitive == Primitive::kConstant ||
      node.primitive == Primitive::kContract || node.primitive == Primitive::kAttention) {
    return false;
  }
  const Value& first = node.inputs[0];
  if (node.primitive == Primitive::kGather) return first.node->is_precise && !first.node->is_static;
  const bool accumulates = node.op == VectorOp::kAdd || node.op == VectorOp::kMul;
  if (node.primitive != Primitive::kMap && accumulates && first.view.windows.empty()) return true;
  return std::ranges::all_of(node.inputs, [](const Value& input) {
    return !is_float(input.type()) || input.node->is_static || input.node->is_precise;
  });
}

}  // namespace

View Node::layout() const {
  Shape kept = space;
  for (std::size_t d = 0; d < along.size(); ++d) {
    const bool collapses = primitive == Primitive::kReduce || primitive == Primitive::kContract;
    if (collapses && along[d]) kept[d] = 1;
  }
  return View::dense(kept).broadcast(space);
}

Node& Graph::add(Node node) {
  require(nodes_.size() < kMaxNodes, "the model needs more than {} primitive operations",
          kMaxNodes);
  node.graph = this;
  node.origin = current_origin_;
  node.along.resize(node.space.size());
  node.is_static =
      node.primitive == Primitive::kConstant ||
      (node.primitive != Primitive::kInput && node.address == 0 && !is_collective(node.primitive) &&
       element_count(node.space) <= kMaxFoldedPositions &&
       std::ranges::all_of(node.inputs, [](const Value& input) { return input.node->is_static; }));
  node.is_precise = is_precise(node);
  return nodes_.emplace_back(std::move(node));
}

Value Graph::input(const std::string& name, ElementType type, const Shape& shape,
                   std::optional<SharedBytes> data) {
  Node& node = add({.primitive = Primitive::kInput,
                    .type = type,
                    .space = shape,
                    .data = std::move(data),
                    .name = name});
  return inputs_.emplace_back(Value{&node, View::dense(shape)});
}

Value Graph::constant(const Tensor& tensor, const std::string& name) {
  Node& node = add({.primitive = Primitive::kConstant,
                    .type = tensor.type,
                    .space = tensor.shape,
                    .data = tensor.bytes,
                    .name = name});
  return {&node, View::dense(tensor.shape)};
}

void Graph::add_output(const std::string& name, const Value& value) {
  // An output is a whole array, in row-major order, that the chip wrote.
  const Node& node = *value.node;
  const bool is_ready = !node.is_static && node.primitive != Primitive::kInput &&
                        value.view.is_dense() && value.elements() == node.elements();
  if (is_ready || value.elements() == 0) return outputs_.push_back({name, value});
  begin_origin({name, "Output"});
  const Value copy = materialise(value);
  copy.node->is_static = false;
  copy.node->is_precise = node.is_static || node.is_precise;
  outputs_.push_back({name, copy});
}

void Graph::begin_origin(Origin origin) {
  current_origin_ = static_cast<int>(origins_.size());
  origins_.push_back(std::move(origin));
}

std::vector<Node*> Graph::needed_nodes() const {
  std::vector<Node*> roots;
  for (const Output& output : outputs_) {
    if (output.value.elements() > 0) roots.push_back(output.value.node);
  }
  std::vector<Node*> nodes = upstream_of(roots);
  std::ranges::stable_sort(nodes, {}, &Node::origin);
  return nodes;
}

std::vector<Node*> upstream_of(const std::vector<Node*>& roots) {
  std::vector<Node*> order;
  std::unordered_set<const Node*> seen;
  std::vector<std::pair<Node*, std::size_t>> stack;  // with the next input to visit
  for (Node* root : roots) {
    if (seen.insert(root).second) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      auto& [node, next] = stack.back();
      if (next == node->inputs.size()) {
        order.push_back(node);
        stack.pop_back();
      } else if (Node* input = node->inputs[next++].node; seen.insert(input).second) {
        stack.emplace_back(input, 0);
      }
    }
  }
  return order;
}

}  // namespace tvp
