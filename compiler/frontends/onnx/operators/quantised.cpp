#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

using enum ElementType;

// A scale or zero point, shaped to broadcast against x. A vector lies along `axis`.
Value aligned(const Value& parameter, const Value& x, std::int64_t axis, std::int64_t block = 0) {
  if (parameter.elements() == 1) return reshape(parameter, {});
  const int at = axis_in(axis, x.rank());
  Value result =
      parameter.rank() == 1 && block == 0 ? along_axis(parameter, at, x.rank()) : parameter;
  if (block > 0) {
    require(result.rank() == x.rank() && result.size(at) == ceil_div(x.size(at), block),
            "the scales do not suit block_size");
    result =
        kept_wide(gather(result, iota(x.graph(), x.size(at)) / static_cast<double>(block), at));
  }
  static_cast<void>(result.view.broadcast(x.shape()));  // it may not make x larger
  return result;
}

// The operand whose values, scale and zero point are these inputs; the last two may be absent.
Quantised operand(const Call& call, std::size_t values, std::size_t scale, std::size_t zero,
                  std::int64_t axis = 0, std::int64_t block = 0) {
  const Value& x = call[values];
  return {x,
          call.has(scale) ? aligned(kept_wide(call[scale]), x, axis, block)
                          : full(call.graph(), kF32, {}, 1),
          call.has(zero) ? aligned(call[zero], x, axis, block) : scalar_like(x, 0)};
}

Quantised triple(const Call& call, std::size_t first, std::int64_t axis = 0) {
  return operand(call, first, first + 1, first + 2, axis);
}

Value dequantise(const Quantised& x) {
  if (is_float(x.values.type()))
    return (cast(x.values, kF32) - cast(x.zero, kF32)) * cast(x.scale, kF32);
  return cast(cast(x.values, kI32) - cast(x.zero, kI32), kF32) * cast(x.scale, kF32);
}

Value saturated(const Value& x, ElementType type) {
  require(!is_float(type) && size_of(type) <= 2, "cannot quantise to {}", name_of(type));
  const auto lowest = static_cast<double>(lowest_integer(type));
  return cast(minimum(maximum(x, lowest), static_cast<double>(highest_integer(type))), type);
}

Value steps_in(const Value& x, const Value& scale, ElementType precision = kF32) {
  return cast(cast(x, precision) / cast(scale, precision), precision);
}

Value quantise(const Value& steps, const Value& zero) {
  return saturated(map(VectorOp::kRound, {steps}) + cast_for(zero, steps), zero.type());
}

// Gives y in the quantisation of inputs `scale` and `scale + 1`. Without a zero point, it has the
// type of input `like`.
void give_quantised(Call& call, const Value& y, std::size_t scale, std::size_t like = 0) {
  const Value zero =
      call.has(scale + 1) ? aligned(call[scale + 1], y, -1) : scalar_like(call[like], 0);
  call.give(quantise(steps_in(y, aligned(kept_wide(call[scale]), y, -1)), zero));
}

std::int64_t block_size(const Call& call) {
  return bounded(call.integer("block_size", 0), "block_size", 0);
}

void quantise_linear(Call& call) {
  const Quantised x = operand(call, 0, 1, 2, call.integer("axis", 1), block_size(call));
  const ElementType type = call.integer("output_dtype", 0) != 0 ? call.type("output_dtype") : kU8;
  require(!call.has(2) || call.integer("output_dtype", 0) == 0 || type == x.zero.type(),
          "output_dtype is {}, and the zero point is {}", name_of(type), name_of(x.zero.type()));
  // 16 bits of steps are finer than bf16.
  if (size_of(call.has(2) ? x.zero.type() : type) > 1) kept_wide(x.values);
  // From opset 23 on, the specification divides in the scale's type.
  ElementType precision =
      call.opset() >= 23 && is_16_bit_float(x.scale.type()) ? x.scale.type() : kF32;
  if (call.integer("precision", 0) != 0) precision = call.type("precision");
  const Value steps = steps_in(x.values, x.scale, precision);
  const Value zero = call.has(2) ? x.zero : full(call.graph(), type, {}, 0);
  call.bind(
      0, {is_byte_float(zero.type()) ? converted(call, steps + cast_for(zero, steps), zero.type())
                                     : quantise(steps, zero)});
}

// With an axis for the blocks, each scale is read once, and not spread over its block first.
Value dequantise_blocks(const Call& call, Quantised x) {
  const Shape shape = x.values.shape();
  const int axis = axis_in(call.integer("axis", 1), x.values.rank());
  const std::int64_t block = block_size(call);
  const auto is_by_block = [&](std::size_t input) {
    return !call.has(input) || call[input].elements() > 1;
  };
  if (shape[axis] % block != 0 || !is_by_block(1) || !is_by_block(2)) return dequantise(x);
  x.values = regroup(x.values, axis, 1, {shape[axis] / block, block});
  x.scale = unsqueeze(call[1], axis + 1);
  if (call.has(2)) x.zero = unsqueeze(cast(call[2], x.zero.type()), axis + 1);
  return reshape(dequantise(x), shape);
}

void dequantise_linear(Call& call) {
  Quantised x = operand(call, 0, 1, 2, call.integer("axis", 1), block_size(call));
  const ElementType stored = x.values.type();
  require(!is_float(stored) || is_byte_float(stored), "cannot dequantise {}", name_of(stored));
  if (is_sub_byte_integer(stored)) x = {cast(x.values, kI8), x.scale, cast(x.zero, kI8)};
  const ElementType type =
      call.integer("output_dtype", 0) != 0 ? call.type("output_dtype") : call[1].type();
  const Value y = block_size(call) > 0 ? dequantise_blocks(call, x) : dequantise(x);
  call.bind(0, {.value = call.rounded(type, y), .dequantised_from = x});
}

void dynamic_quantise_linear(Call& call) {
  const Value& x = call[0];
  const Value lowest = reshape(minimum(reduce(VectorOp::kMin, x, all_axes(x.rank())), 0), {});
  const Value highest = reshape(maximum(reduce(VectorOp::kMax, x, all_axes(x.rank())), 0), {});
  const Value scale = select(equal(highest, lowest), scalar_like(x, 1), (highest - lowest) / 255);
  const Value zero = saturated(map(VectorOp::kRound, {-lowest / scale}), kU8);
  call.give(quantise(steps_in(x, scale), zero));
  call.give(scale, 1);
  call.give(zero, 2);
}

constexpr std::size_t kAbsent = 99;

// Either operand may be a vector, as in MatMul.
template <class Product>
Value with_vectors(Quantised a, Quantised b, Product product) {
  const bool row = a.values.rank() == 1;
  const bool column = b.values.rank() == 1;
  if (row) a.values = unsqueeze(a.values, 0);
  if (column) b.values = unsqueeze(b.values, 1);
  Value y = product(a, b);
  if (row) y = regroup(y, y.rank() - 2, 1, {});
  return column ? regroup(y, y.rank() - 1, 1, {}) : y;
}

void quantised_convolution(Call& call) {
  const Quantised x = triple(call, 0);
  const Quantised w = triple(call, 3);
  Value y = scaled_convolve(call, x, w);
  if (call.has(8))
    y = y +
        along_axis(cast(call[8], kF32) * cast(call[4], kF32), 1, y.rank()) * cast(x.scale, kF32);
  give_quantised(call, y, 6);
}

void quantised_gemm(Call& call) {
  call.ranked(0, 2, 2);
  call.ranked(3, 2, 2);
  const Quantised a = call.flag("transA") ? transposed(triple(call, 0)) : triple(call, 0);
  const Quantised b = call.flag("transB") ? transposed(triple(call, 3)) : triple(call, 3, 1);
  Value sums = integer_matmul(a, b);
  if (call.has(6)) sums = sums + broadcast_to(call[6], sums.shape());
  const Value y = cast(sums, kF32) * (a.scale * b.scale * call.real("alpha", 1));
  call.has(7) ? give_quantised(call, y, 7) : call.give(y);
}

// ONNX Runtime's operators that work on one quantised tensor in floating point.
Operator through_floats(std::string_view name, std::string_view attributes,
                        Value (*function)(const Value&, const Call&)) {
  return {name, attributes, [function](Call& call) {
            const bool is_channels_last = call.flag("channels_last");
            const int last = call.ranked(0, is_channels_last ? 2 : 0).rank() - 1;
            const Value x = dequantise(triple(call, 0));
            give_quantised(call,
                           is_channels_last
                               ? move_axis(function(move_axis(x, last, 1), call), 1, last)
                               : function(x, call),
                           3);
          }};
}

Operator quantised_binary(std::string_view name, VectorOp op) {
  return {name, "", [op](Call& call) {
            give_quantised(call,
                           map(op, {dequantise(triple(call, 0)), dequantise(triple(call, 3))}), 6);
          }};
}

void quantised_concat(Call& call) {
  std::vector<Value> pieces = {dequantise(triple(call, 2))};
  for (std::size_t i = 5; i < call.input_count(); i += 3)
    pieces.push_back(dequantise(triple(call, i)));
  give_quantised(call, concat(pieces, axis_in(call.integer("axis"), pieces[0].rank())), 0, 2);
}

}  // namespace

std::vector<Operator> quantised_operators() {
  using X = const Value&;
  using C = const Call&;
  constexpr std::string_view kQuantise = "axis block_size output_dtype precision saturate";
  constexpr std::string_view kDequantise = "axis block_size output_dtype";
  return {
      {"ConvInteger", kConvAttributes,
       [](Call& call) {
         call.give(
             integer_convolve(call, operand(call, 0, kAbsent, 2), operand(call, 1, kAbsent, 3)));
       }},
      {"DequantizeLinear", kDequantise, dequantise_linear},
      {"DynamicQuantizeLinear", "", dynamic_quantise_linear},
      {"MatMulInteger", "",
       [](Call& call) {
         call.give(with_vectors(operand(call, 0, kAbsent, 2, -2), operand(call, 1, kAbsent, 3, -1),
                                integer_matmul));
       }},
      {"QLinearConv", kConvAttributes, quantised_convolution},
      {"QLinearMatMul", "",
       [](Call& call) {
         give_quantised(call, with_vectors(triple(call, 0, -2), triple(call, 3, -1), scaled_matmul),
                        6);
       }},
      {"QuantizeLinear", kQuantise, quantise_linear},
      {"com.microsoft.DequantizeLinear", kDequantise, dequantise_linear},
      {"com.microsoft.QGemm", "alpha transA transB", quantised_gemm},
      quantised_binary("com.microsoft.QLinearAdd", VectorOp::kAdd),
      through_floats("com.microsoft.QLinearAveragePool",
                     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides",
                     [](X x, C call) { return average_pool(call, x); }),
      {"com.microsoft.QLinearConcat", "axis", quantised_concat},
      through_floats("com.microsoft.QLinearGlobalAveragePool", "channels_last",
                     [](X x, C call) { return mean(x, axes_from(2, call.ranked(0, 2).rank())); }),
      through_floats(
          "com.microsoft.QLinearLeakyRelu", "alpha",
          [](X x, C call) { return leaky_relu(x, scalar_like(x, call.real("alpha", 0.01))); }),
      quantised_binary("com.microsoft.QLinearMul", VectorOp::kMul),
      through_floats("com.microsoft.QLinearSigmoid", "", [](X x, C) { return sigmoid(x); }),
      through_floats(
          "com.microsoft.QLinearSoftmax", "axis opset",
          [](X x, C call) { return softmax(x, softmax_axes(call, x, call.integer("opset"))); }),
      {"com.microsoft.QLinearWhere", "",
       [](Call& call) {
         give_quantised(
             call, select(call[0], dequantise(triple(call, 1)), dequantise(triple(call, 4))), 7, 1);
       }},
      {"com.microsoft.QuantizeLinear", kQuantise, quantise_linear},
  };
}

}  // namespace tvp::onnx
