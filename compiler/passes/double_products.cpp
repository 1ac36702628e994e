#include "compiler/passes/double_products.h"

#include <algorithm>

#include "compiler/ir/tensor/ops.h"

namespace tvp {

void lower_double_products(Graph& graph, Precision precision) {
  using enum ElementType;
  for (Node* node : graph.needed_nodes()) {
    if (!is_double_product(node)) continue;
    graph.resume_origin(node->origin);
    const Value a = node->inputs[0], b = node->inputs[1];
    const auto summed = static_cast<int>(std::ranges::count(node->along, true));
    const Value sums =
        precision == Precision::kDeclared
            ? reduce(VectorOp::kAdd, a * b, part(all_axes(a.rank()), a.rank() - summed, a.rank()))
            : cast(contract(cast(a, kF32), cast(b, kF32), summed), kF64);
    *node = *materialise(sums).node;
  }
}

}  // namespace tvp
