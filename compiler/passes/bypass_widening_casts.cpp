// Lanes and MXUs widen a 16-bit float as they read it. So what reads its cast to float32 can read
// the narrow array itself, and the wide one is never stored.
#include "compiler/ir/tensor/composed_view.h"
#include "compiler/passes/passes.h"

namespace tvp {
namespace {

// Its source must not change in place before the reader has run.
bool only_widens(const Node& node) {
  if (!node.is_map(VectorOp::kCast) || node.type != ElementType::kF32 || node.is_static)
    return false;
  const Node& source = *node.inputs[0].node;
  const auto* input = source.as<op::Input>();
  return is_16_bit_float(source.type) && &owner_of(source) == &source &&
         !source.is<op::Variable, op::Scalar>() && (input == nullptr || !input->address);
}

}  // namespace

void bypass_widening_casts(Module& module) {
  for (Node* node : module.graph.needed_nodes()) {
    if (!node->is<op::Map, op::Reduce, op::Scan, op::Contract>() ||
        node->is_map(VectorOp::kBitcast))
      continue;
    for (Value& input : node->inputs) {
      // Padding may be a value that only float32 holds.
      if (!only_widens(*input.node) || input.view.fill != 0) continue;
      const Value& source = input.node->inputs[0];
      if (source.view.compact().shape != source.shape()) continue;
      if (const std::optional<View> view = composed(input.view, source.view))
        input = {source.node, *view};
    }
  }
}

}  // namespace tvp
