#include "compiler/frontends/gemm/gemm.h"

#include "compiler/ir/tensor/ops.h"

namespace tvp {

void add_gemm(Graph& graph, const Shape& mnk, bool is_int8) {
  const ElementType type = is_int8 ? ElementType::kI8 : ElementType::kF32;
  const Value a = graph.input("a", type, {mnk[0], mnk[2]});
  const Value b = graph.input("b", type, {mnk[2], mnk[1]});
  graph.begin_origin({"gemm", "MatMul"});
  // The sums reach HBM unrounded.
  graph.add_output("c", kept_precise(contract(unsqueeze(a, 1), transpose(b, {1, 0}), 1)));
}

}  // namespace tvp
