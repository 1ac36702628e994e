#include "compiler/passes/reduction_passes.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace tvp {
namespace {

constexpr std::size_t kLongestRecomputation = 8;

// The maps that lead to the reduction, at its size.
std::unordered_set<const Node*> maps_before(const Node& reduction) {
  std::unordered_set<const Node*> maps;
  for (const Node* node = reduction.inputs[0].node;
       maps.size() < kLongestRecomputation && node->primitive == Primitive::kMap &&
       node->elements() == element_count(reduction.space);
       node = node->inputs[0].node)
    maps.insert(node);
  return maps;
}

Node* recomputed(Node* node, const std::unordered_set<const Node*>& maps) {
  if (!maps.contains(node)) return node;
  Node copy = *node;
  copy.goes_with_user = true;
  const Node* first = node->inputs[0].node;
  Node* first_again = recomputed(copy.inputs[0].node, maps);
  for (Value& input : copy.inputs) input.node = input.node == first ? first_again : input.node;
  node->graph->resume_origin(node->origin);
  return &node->graph->add(std::move(copy));
}

}  // namespace

void separate_reductions(Graph& graph) {
  const std::vector<Node*> nodes = graph.needed_nodes();
  std::unordered_set<const Node*> after_product;
  std::unordered_map<const Node*, std::vector<Node*>> users;
  for (Node* node : nodes) {
    for (const Value& input : node->inputs) {
      users[input.node].push_back(node);
      if (node->primitive == Primitive::kContract ||
          (node->primitive == Primitive::kMap && after_product.contains(input.node)))
        after_product.insert(node);
    }
  }
  for (Node* node : nodes) {
    if (node->primitive != Primitive::kReduce || !node->inputs[0].view.windows.empty() ||
        after_product.contains(node->inputs[0].node))
      continue;
    node->ends_pass = true;
    const std::unordered_set<const Node*> maps = maps_before(*node);
    // The next pass has the row unrounded, and may subtract this result from it.
    if (!maps.empty()) node->is_precise = true;
    for (Node* map = node->inputs[0].node; maps.contains(map); map = map->inputs[0].node) {
      for (Node* user : users[map]) {
        if (user->primitive != Primitive::kMap || maps.contains(user)) continue;
        for (Value& input : user->inputs)
          input.node = input.node == map ? recomputed(map, maps) : input.node;
      }
    }
  }
}

}  // namespace tvp
