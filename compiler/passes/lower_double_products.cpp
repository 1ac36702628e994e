// No matrix unit has float64. In the declared precision, a product of that type becomes multiplies
// and a sum on the vector unit. In the others, its operands are multiplied as float32.
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/passes.h"

namespace tvp {

void lower_double_products(Module& module) {
  using enum ElementType;
  for (Node* node : module.graph.needed_nodes()) {
    if (!is_double_product(node)) continue;
    module.graph.resume_at(*node);
    const Value a = node->inputs[0], b = node->inputs[1];
    const int summed = node->as<op::Contract>()->summed;
    module.graph.replace(*node, module.options.precision == Precision::kDeclared
                                    ? reduce(VectorOp::kAdd, a * b,
                                             part(all_axes(a.rank()), a.rank() - summed, a.rank()))
                                    : cast(contract(cast(a, kF32), cast(b, kF32), summed), kF64));
  }
}

}  // namespace tvp
