#include "software/compiler/precise_values.h"

#include <unordered_set>

namespace tvp {

void mark_precise_values(const Graph& graph) {
  std::unordered_set<Node*> chosen;
  std::unordered_set<Node*> multiplied;
  for (Node* node : graph.needed_nodes()) {
    if (node->primitive == Primitive::kInput && node->elements() <= kLargestPreciseOperand) {
      chosen.insert(node);
    } else if (node->primitive == Primitive::kContract ||
               node->primitive == Primitive::kAttention) {
      for (const Value& input : node->inputs) multiplied.insert(input.node);
    } else if (node->primitive == Primitive::kReduce && node->op == VectorOp::kAdd &&
               node->inputs[0].view.windows.empty()) {
      Node* term = node->inputs[0].node;
      const bool is_square = term->primitive == Primitive::kMap && term->op == VectorOp::kMul &&
                             term->inputs[0].node == term->inputs[1].node;
      if (is_square) term = term->inputs[0].node;
      if (!term->inputs.empty()) chosen.insert(term);
    }
  }
  for (Node* node : chosen) node->is_precise = node->is_precise || !multiplied.contains(node);
}

}  // namespace tvp
