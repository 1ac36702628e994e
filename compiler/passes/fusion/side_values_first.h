#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// A product's kernel can take in only the maps whose other operands exist before it starts. So this
// moves the small maps that make such operands, as of a mask or a scale, in front of the product.
std::vector<Node*> with_side_values_first(const Graph& graph, const std::vector<Node*>& nodes);

}  // namespace tvp
