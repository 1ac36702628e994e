// A traced program often computes a value twice: jnp.var takes the mean that jnp.mean has taken. As
// XLA does, this keeps the first of equal nodes. What follows an optimization barrier shares
// nothing with what came before, since that is how jax.checkpoint asks to compute again.
#include <bit>
#include <cstring>
#include <map>

#include "compiler/passes/passes.h"
#include "support/match.h"

namespace tvp {
namespace {

// All that decides a node's values and storage, apart from its inputs. Empty if it is not shared.
Shape traits_of(const Node& node) {
  Shape own = match(
      node.operation, [](const op::Map& map) { return Shape{map.rounds}; },
      [](const op::Reduce& reduce) { return Shape(reduce.along.begin(), reduce.along.end()); },
      [](const op::Contract& product) { return Shape{product.summed, product.is_exact}; },
      [&](const op::Constant&) {
        if (node.elements() != 1) return Shape();
        std::int64_t bits = 0;
        std::memcpy(&bits, node.as<op::Constant>()->data.data(), size_of(node.type));
        return Shape{bits};
      },
      [](const auto&) { return Shape(); });
  if (own.empty()) return own;
  return joined(joined({static_cast<std::int64_t>(node.operation.index()),
                        static_cast<int>(node.vector_op()), static_cast<int>(node.type),
                        node.storage.type ? static_cast<int>(*node.storage.type) : -1,
                        node.storage.is_precise, node.is_static, std::ssize(own)},
                       own),
                node.space);
}

}  // namespace

void share_equal_nodes(Module& module) {
  const Graph& graph = module.graph;
  if (!graph.is_traced()) return;
  using Inputs = std::vector<std::tuple<const Node*, View, std::uint64_t>>;
  std::map<std::tuple<Shape, const Region*, Inputs>, Node*> known;
  std::unordered_map<const Node*, Node*> first_equal;
  int origin = 0;
  for (Node* node : graph.needed_nodes()) {
    for (; origin < node->origin; ++origin) {
      if (graph.origin(origin + 1).op == "optimization_barrier") known.clear();
    }
    Inputs inputs;
    for (Value& input : node->inputs) {
      if (const auto found = first_equal.find(input.node); found != first_equal.end())
        input.node = found->second;
      // By its bits, since -0 is no 0 here, and NaN has no place in an order.
      View view = input.view;
      const auto fill = std::bit_cast<std::uint64_t>(std::exchange(view.fill, 0));
      inputs.emplace_back(input.node, std::move(view), fill);
    }
    Shape traits = traits_of(*node);
    if (traits.empty()) continue;
    const auto [entry, is_new] =
        known.emplace(std::tuple(std::move(traits), node->region, std::move(inputs)), node);
    if (!is_new) first_equal[node] = entry->second;
  }
}

}  // namespace tvp
