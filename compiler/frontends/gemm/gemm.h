#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// The graph of `gemm:MxNxK`: the output c is the input a times the input b.
void add_gemm(Graph& graph, const Shape& mnk, bool is_int8);

}  // namespace tvp
