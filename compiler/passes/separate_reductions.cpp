// `compiler.reduction_passes`. As in XLA, a reduction that follows no product ends its kernel. The
// elementwise work in front of it is done again for later users, in place of being stored.
#include "compiler/passes/passes.h"

namespace tvp {
namespace {

constexpr std::size_t kLongestRecomputation = 8;

// The maps that lead to the reduction, at its size.
std::unordered_set<const Node*> maps_before(const Node& reduction) {
  std::unordered_set<const Node*> maps;
  for (const Node* node = reduction.inputs[0].node;
       maps.size() < kLongestRecomputation && node->is<op::Map>() &&
       node->region == reduction.region && node->elements() == element_count(reduction.space);
       node = node->inputs[0].node)
    maps.insert(node);
  return maps;
}

Node* recomputed(Module& module, Node* node, const std::unordered_set<const Node*>& maps) {
  if (!maps.contains(node)) return node;
  std::vector<Value> inputs = node->inputs;
  const Node* first = inputs[0].node;
  Node* first_again = recomputed(module, inputs[0].node, maps);
  for (Value& input : inputs) input.node = input.node == first ? first_again : input.node;
  module.graph.resume_at(*node);
  Node& copy = module.graph.add_copy(*node, std::move(inputs));
  module.recomputed.insert(&copy);
  if (module.storage.is_wide(*node)) module.storage.keep_wide(copy);
  if (module.storage.is_precise(*node)) module.storage.keep_precise(copy);
  return &copy;
}

}  // namespace

void separate_reductions(Module& module) {
  if (!module.options.separates_reductions) return;
  const std::vector<Node*> nodes = module.graph.needed_nodes();
  std::unordered_set<const Node*> after_product;
  std::unordered_map<const Node*, std::vector<Node*>> users;
  for (Node* node : nodes) {
    for (const Value& input : node->inputs) {
      users[input.node].push_back(node);
      if (node->is<op::Contract>() || (node->is<op::Map>() && after_product.contains(input.node)))
        after_product.insert(node);
    }
  }
  for (const Node* node : nodes) {
    if (!node->is<op::Reduce>() || !node->inputs[0].view.windows.empty() ||
        after_product.contains(node->inputs[0].node))
      continue;
    module.last_in_kernel.insert(node);
    const std::unordered_set<const Node*> maps = maps_before(*node);
    // The next pass has the row unrounded, and may subtract this result from it.
    if (!maps.empty()) module.storage.keep_precise(*node);
    for (Node* map = node->inputs[0].node; maps.contains(map); map = map->inputs[0].node) {
      for (Node* user : users[map]) {
        if (!user->is<op::Map>() || maps.contains(user)) continue;
        for (Value& input : user->inputs)
          input.node = input.node == map ? recomputed(module, map, maps) : input.node;
      }
    }
  }
}

}  // namespace tvp
