// `compiler.narrow_weights`. A product's weights may be worked out from a smaller constant, as
// quantised ones are. This leaves that work to the chip, which then reads the weights as the model
// stores them. feed_products.h puts the work on the product's own tiles.
#include "compiler/ir/tensor/users.h"
#include "compiler/passes/passes.h"

namespace tvp {
namespace {

constexpr std::size_t kMostMaps = 12;

struct Unpacking {
  std::vector<Node*> maps;  // that have the size of the weights
  std::int64_t bytes = 0;   // that those read
};

void add_map(Node& map, const Users& users, Unpacking& unpacking) {
  unpacking.maps.push_back(&map);
  for (const Value& input : map.inputs) {
    Node& source = *input.node;
    if (source.is<op::Map>() && source.elements() == map.elements() && users.only(source) == &map &&
        input.view.windows.empty() && unpacking.maps.size() < kMostMaps) {
      if (std::ranges::count(unpacking.maps, &source) == 0) add_map(source, users, unpacking);
    } else {
      unpacking.bytes += element_count(input.view.compact().shape) * size_of(source.type);
    }
  }
}

}  // namespace

void keep_weights_narrow(Module& module) {
  if (!module.options.keeps_weights_narrow) return;
  const std::vector<Node*> nodes = module.graph.needed_nodes();
  const Users users(module.graph, nodes);
  for (const Node* product : nodes) {
    if (!product->is<op::Contract>() || std::ranges::all_of(product->inputs, &Value::is_static))
      continue;
    for (const Value& operand : product->inputs) {
      Node& weights = *operand.node;
      if (!weights.is_static || !weights.is<op::Map>() || users.only(weights) == nullptr ||
          weights.region != product->region || !operand.view.windows.empty())
        continue;
      Unpacking unpacking;
      add_map(weights, users, unpacking);
      const std::int64_t folded_bytes = weights.elements() * size_of(module.storage.of(weights));
      if (4 * unpacking.bytes > 3 * folded_bytes) continue;
      for (Node* map : unpacking.maps) map->is_static = false;
    }
  }
}

}  // namespace tvp
