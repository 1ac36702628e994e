#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

inline bool is_double_product(const Node* node) {
  return node->primitive == Primitive::kContract && node->type == ElementType::kF64 &&
         !node->is_static;
}

// The MXU has no float64. In the declared precision, a product of that type becomes multiplies and
// a sum on the VPU. In the others, its operands go to the MXU as float32.
void lower_double_products(Graph& graph, Precision precision);

}  // namespace tvp
