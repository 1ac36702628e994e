#include <cmath>

#include "software/onnx/operators.h"
#include "software/onnx/operators/einsum.h"
#include "software/onnx/operators/shared.h"

namespace tvp::onnx {
namespace {

Value product(const Call& call, bool transpose_a, bool transpose_b) {
  call.require_one_type();
  const std::optional<Quantised>& quantised_a = call.binding(0).dequantised_from;
  const std::optional<Quantised>& quantised_b = call.binding(1).dequantised_from;
  if (quantised_a && quantised_b) {
    const Quantised a = transpose_a ? transposed(*quantised_a) : *quantised_a;
    const Quantised b = transpose_b ? transposed(*quantised_b) : *quantised_b;
    if (can_multiply(a, b)) return scaled_matmul(a, b);
  }
  return matmul(transpose_a ? transpose(call[0], {1, 0}) : call[0],
                transpose_b ? transpose(call[1], {1, 0}) : call[1]);
}

void gemm(Call& call) {
  call.ranked(0, 2, 2);
  call.ranked(1, 2, 2);
  const auto scaled = [](const Value& x, double factor) {
    if (factor == 1) return x;
    if (factor == std::trunc(factor)) return x * factor;  // exact for integers too
    return cast_for(as_real(x) * factor, x);
  };
  const Value y =
      scaled(product(call, call.flag("transA"), call.flag("transB")), call.real("alpha", 1));
  const double beta = call.real("beta", 1);
  call.give(call.has(2) && beta != 0 ? y + broadcast_to(scaled(call[2], beta), y.shape()) : y);
}

}  // namespace

std::vector<Operator> matrix_operators() {
  return {
      {"Einsum", "equation",
       [](Call& call) {
         call.require_one_type();
         call.give(einsum(call.text("equation"), call.all_inputs()));
       }},
      {"Gemm", "alpha beta transA transB broadcast", gemm},
      {"MatMul", "", [](Call& call) { call.give(product(call, false, false)); }},
  };
}

}  // namespace tvp::onnx
