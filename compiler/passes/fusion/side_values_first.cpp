#include "compiler/passes/fusion/side_values_first.h"

#include <algorithm>

#include "compiler/ir/tensor/users.h"

namespace tvp {
namespace {

constexpr std::size_t kLongestChain = 64;  // which keeps the search linear in the graph's size

class Reordering {
 public:
  Reordering(const Graph& graph, const std::vector<Node*>& nodes)
      : graph_(graph), users_(graph, nodes) {
    for (Node* node : nodes) {
      if (node->is<op::Contract>()) place_side_values(*node);
      place(*node);
    }
  }

  std::vector<Node*> order;

 private:
  void place(Node& node) {
    if (placed_.insert(&node).second) order.push_back(&node);
  }

  // Adds what `node` needs, and then the node. False if any of that cannot go before the product.
  bool collect(Node& node, const Node& product, std::vector<Node*>& maps, std::size_t depth) const {
    if (node.inputs.empty() || placed_.contains(&node) || std::ranges::count(maps, &node) > 0)
      return true;
    if (!node.is<op::Map>() || node.elements() >= product.elements() ||
        node.region != product.region || depth + maps.size() >= kLongestChain ||
        graph_.origin(node.origin).is_backward != graph_.origin(product.origin).is_backward)
      return false;
    for (const Value& input : node.inputs) {
      if (!collect(*input.node, product, maps, depth + 1)) return false;
    }
    maps.push_back(&node);
    return true;
  }

  void place_side_values(const Node& product) {
    std::vector<const Node*> chain = {&product};
    for (std::size_t next = 0; next < chain.size() && chain.size() < kLongestChain; ++next) {
      for (const Node* user : users_.of(*chain[next])) {
        if (!user->is<op::Map>() || user->elements() != product.elements() ||
            std::ranges::count(chain, user) > 0)
          continue;
        chain.push_back(user);
        for (const Value& input : user->inputs) {
          std::vector<Node*> maps;
          if (!collect(*input.node, product, maps, 0)) continue;
          for (Node* map : maps) place(*map);
        }
      }
    }
  }

  const Graph& graph_;
  Users users_;
  std::unordered_set<const Node*> placed_;
};

}  // namespace

std::vector<Node*> with_side_values_first(const Graph& graph, const std::vector<Node*>& nodes) {
  return Reordering(graph, nodes).order;
}

}  // namespace tvp
