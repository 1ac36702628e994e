#include "compiler/passes/precise_values.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_set>

#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

// The inputs whose every bit matters to the node, whatever becomes of its result.
std::span<const Value> decisive_inputs(const Node& node) {
  using enum VectorOp;
  if (node.primitive != Primitive::kMap) return {};
  const std::span inputs = node.inputs;
  // x == x only asks for NaN, which survives narrowing.
  if (is_comparison(node.op))
    return inputs[0].node == inputs[1].node && inputs[0].view == inputs[1].view ? inputs.first(0)
                                                                                : inputs;
  // A cast to 16 bits must round only once, and overflow only where its operand does.
  if (node.op == kCast && (!is_float(node.type) || is_half(node.type))) return inputs;
  if (node.op == kPow) return inputs.last(1);  // its parity gives the sign
  const bool rounds = node.op == kFloor || node.op == kCeil || node.op == kRound || node.op == kRem;
  return rounds ? inputs : inputs.first(0);
}

// Whether each result is one of the node's operands, but for its sign. Gathers, concats and
// all-gathers have the op kCast too.
bool passes_values_on(const Node& node) {
  using enum VectorOp;
  constexpr std::array kPassing = {kCast, kSelect, kMin, kMax, kNeg, kAbs};
  const bool adds = node.primitive == Primitive::kAttention ||
                    (is_collective(node.primitive) && node.primitive != Primitive::kAllGather);
  return !adds && std::ranges::count(kPassing, node.op) > 0;
}

void keep_decisive_values(const std::vector<Node*>& nodes) {
  std::unordered_set<const Node*> decisive;
  for (Node* node : std::views::reverse(nodes)) {
    const bool is_decisive = decisive.contains(node);
    if (is_decisive && node->type == ElementType::kF32 && !node->stored)
      node->stored = ElementType::kF32;
    for (const Value& input : is_decisive&& passes_values_on(*node)
                                  ? std::span<const Value>(node->inputs)
                                  : decisive_inputs(*node)) {
      if (is_float(input.type())) decisive.insert(input.node);
    }
  }
}

void keep_terms_and_constants(const std::vector<Node*>& nodes) {
  using enum VectorOp;
  std::unordered_set<Node*> chosen;
  std::unordered_set<Node*> weights;  // what the MXU reads, and the tables among the constants
  for (Node* node : nodes) {
    if (node->is_preloaded) {
      chosen.insert(node);
    } else if (node->primitive == Primitive::kContract ||
               node->primitive == Primitive::kAttention) {
      for (const Value& input : node->inputs) weights.insert(input.node);
    } else if (node->primitive == Primitive::kGather && node->inputs[0].node->is_preloaded) {
      weights.insert(node->inputs[0].node);
    } else if (node->primitive == Primitive::kReduce && node->op == kAdd &&
               node->inputs[0].view.windows.empty()) {
      Node* term = node->inputs[0].node;
      const bool is_square = term->primitive == Primitive::kMap && term->op == kMul &&
                             term->inputs[0].node == term->inputs[1].node;
      if (is_square) term = term->inputs[0].node;
      if (!term->inputs.empty()) chosen.insert(term);
    }
  }
  for (Node* node : chosen) node->is_precise = node->is_precise || !weights.contains(node);
}

// A row's largest value is subtracted from the row, so the two must be rounded alike.
void keep_extremes_like_their_rows(const std::vector<Node*>& nodes) {
  std::unordered_set<const Node*> extremes;
  const auto is_extreme = [&](const Value& value) { return extremes.contains(value.node); };
  for (Node* node : nodes) {
    if (node->inputs.empty() || !passes_values_on(*node)) continue;
    const Value& row = node->inputs[0];
    const bool reduces_wide_row = node->primitive == Primitive::kReduce &&
                                  row.view.windows.empty() &&
                                  (row.node->is_precise || row.node->stored == ElementType::kF32);
    // A long row is reduced in stages.
    if (reduces_wide_row || std::ranges::all_of(node->inputs, is_extreme)) {
      node->is_precise = true;
      extremes.insert(node);
    }
  }
}

}  // namespace

void mark_precise_values(const Graph& graph) {
  const std::vector<Node*> nodes = graph.needed_nodes();
  keep_decisive_values(nodes);
  keep_terms_and_constants(nodes);
  keep_extremes_like_their_rows(nodes);
}

}  // namespace tvp
