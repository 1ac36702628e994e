// `compiler.wide_softmax`. What the rows of a batch of shallow products give to the next product,
// such as attention's weights, is stored in float32: XLA leaves the narrowing to that product.
#include "compiler/ir/tensor/users.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/shallow_products.h"

namespace tvp {

void widen_softmax(Module& module) {
  if (!module.options.widens_softmax) return;
  const std::vector<Node*> nodes = module.graph.needed_nodes();
  const Users users(module.graph, nodes);
  std::unordered_map<const Node*, bool>
      follows_reduction;  // of each node on such a product's tiles
  for (Node* node : nodes) {
    if (may_reduce_its_rows(*node, module.options)) follows_reduction[node] = false;
    if (!node->is<op::Map, op::Reduce>()) continue;
    for (const Value& input : node->inputs) {
      const auto found = follows_reduction.find(input.node);
      if (found == follows_reduction.end()) continue;
      const bool follows = found->second || node->is<op::Reduce>();
      follows_reduction[node] |= follows;
    }
    const auto own = follows_reduction.find(node);
    const Node* user = users.only(*node);
    if (own != follows_reduction.end() && own->second && user != nullptr &&
        user->is<op::Contract>() && !node->storage.type &&
        (node->type == ElementType::kF32 || is_16_bit_float(node->type)))
      node->storage.type = ElementType::kF32;
  }
}

}  // namespace tvp
