#pragma once

#include <vector>

#include "compiler/ir/tensor/graph.h"

// The operations that build a Graph. They check their operands, and throw InputError.
namespace tvp {

// The floats below 32 bits only hold values. Arithmetic on them gives float32, so that no step of
// an operator overflows or rounds early; a front end rounds the operator's result with cast().
constexpr ElementType arithmetic_type(ElementType type) {
  return is_narrow_float(type) ? ElementType::kF32 : type;
}

// Constants.
Value full(Graph& graph, ElementType type, const Shape& shape, double value);
// In the type of `like`, or in float32 if that is a narrow float that cannot hold it.
Value scalar_like(const Value& like, double value);
// An integer's value, or a float32's bits. Only elementwise operations can read the result.
Value scalar_value(Graph& graph, ElementType type, const Expr& value);
Value integers(Graph& graph, const std::vector<std::int64_t>& values);
// The int64 positions along `axis`, shaped to broadcast against a tensor of rank `rank`.
Value iota(Graph& graph, std::int64_t count, int axis = 0, int rank = 1);

// Views. Only a reshape that no strides can express makes a copy.
Value reshape(const Value& x, const Shape& shape);
Value transpose(const Value& x, const Axes& order);
Value move_axis(const Value& x, int from, int to);
Value broadcast_to(const Value& x, const Shape& shape);
Value slice(const Value& x, int axis, std::int64_t start, std::int64_t count,
            std::int64_t step = 1);
// With a start, or a size, that is a run-time scalar. The caller keeps it within the axis. Views,
// elementwise operations, reductions, products and attention pass a run-time size on.
Value slice_at(const Value& x, int axis, const Expr& start, std::int64_t count);
Value limit_to(const Value& x, int axis, const Expr& size);
Value flip(const Value& x, int axis);
Value unsqueeze(const Value& x, int axis);
// Replaces `count` axes from `axis` on by axes of these sizes.
Value regroup(const Value& x, int axis, int count, const Shape& sizes);
// A vector, shaped to lie along `axis` of a tensor of rank `rank`.
Value along_axis(const Value& vector, int axis, int rank);

// How a window slides along one axis.
struct Slide {
  std::int64_t kernel = 1, stride = 1, dilation = 1;
  std::int64_t pad_before = 0;
  std::int64_t positions = 0;  // of the window; whatever it covers past the end is padding too
};
// The last slides.size() axes become window positions, and as many kernel axes follow them.
Value unfold(const Value& x, const std::vector<Slide>& slides, double fill);

// Copies.
Value materialise(const Value& x);
Value without_windows(const Value& x);  // only if it has any
Value pad(const Value& x, const Shape& before, const Shape& after, double fill);
Value pad_axis(const Value& x, int axis, std::int64_t before, std::int64_t after, double fill);
Value concat(const std::vector<Value>& pieces, int axis);
// As numpy.take. An index out of range is an error: now if it is static, or else in the run.
Value gather(const Value& data, const Value& indices, int axis);

// `x` as a computed array of its own, in row-major order, that is stored as `type`.
Value stored_as(const Value& x, ElementType type);
// `x`, which no precision will narrow below its own type.
Value kept_wide(const Value& x);
// `x`, which stays in fp32 under --precision bf16 unless it is a constant.
Value kept_precise(const Value& x, bool is_precise = true);
Value with_hint(const Value& x, Hint hint);
// Puts `x` into `place`, a view of an input with an address or of a Variable. Returns that view of
// the new contents.
Value write_into(const Value& place, const Value& x);

// Elementwise, with broadcasting. Operands have one arithmetic type; a number takes the other's.
Value map(VectorOp op, std::vector<Value> operands);
Value cast(const Value& x, ElementType type);
// The same bits as another type of equal width. A NaN has the bits that it would be stored with.
Value bitcast(const Value& x, ElementType type);
// `operand` in a type that arithmetic can combine with `other`.
Value cast_for(const Value& operand, const Value& other);
Value select(const Value& condition, const Value& if_true, const Value& if_false);

#define TVP_BINARY_OP(name, expression)                                              \
  inline Value name(const Value& a, const Value& b) { return expression; }           \
  inline Value name(const Value& a, double b) { return name(a, scalar_like(a, b)); } \
  inline Value name(double a, const Value& b) { return name(scalar_like(b, a), b); }
TVP_BINARY_OP(operator+, map(VectorOp::kAdd, {a, b}))
TVP_BINARY_OP(operator-, map(VectorOp::kSub, {a, b}))
TVP_BINARY_OP(operator*, map(VectorOp::kMul, {a, b}))
TVP_BINARY_OP(operator/, map(VectorOp::kDiv, {a, b}))
TVP_BINARY_OP(operator&, map(VectorOp::kAnd, {a, b}))
TVP_BINARY_OP(operator|, map(VectorOp::kOr, {a, b}))
TVP_BINARY_OP(operator^, map(VectorOp::kXor, {a, b}))
TVP_BINARY_OP(minimum, map(VectorOp::kMin, {a, b}))
TVP_BINARY_OP(maximum, map(VectorOp::kMax, {a, b}))
TVP_BINARY_OP(equal, map(VectorOp::kEqual, {a, b}))
TVP_BINARY_OP(less, map(VectorOp::kLess, {a, b}))
TVP_BINARY_OP(less_equal, map(VectorOp::kLessEqual, {a, b}))
#undef TVP_BINARY_OP

inline Value operator-(const Value& x) { return map(VectorOp::kNeg, {x}); }
inline Value operator!(const Value& x) { return x ^ 1; }
inline Value abs(const Value& x) { return map(VectorOp::kAbs, {x}); }
inline Value exp(const Value& x) { return map(VectorOp::kExp, {x}); }
inline Value log(const Value& x) { return map(VectorOp::kLog, {x}); }
inline Value sqrt(const Value& x) { return map(VectorOp::kSqrt, {x}); }
inline Value tanh(const Value& x) { return map(VectorOp::kTanh, {x}); }
inline Value is_nan(const Value& x) { return !equal(x, x); }

// Reduced axes stay, with size 1.
Value reduce(VectorOp op, const Value& x, const Axes& axes);
// The same, but each lane takes the terms of a result one after another, so none crosses lanes.
Value reduce_in_turn(VectorOp op, const Value& x, const Axes& axes);
Value scan(VectorOp op, const Value& x, int axis);
// The value that `op` leaves another unchanged with.
Value identity_of(VectorOp op, const Value& like);
double largest_finite(ElementType float_type);

// Broadcasts the two, multiplies them, and sums over the last `summed` axes, which go away.
// Floats run on the MXU, and so do int8 and the integers below 8 bits, which give int32. For
// float64, see lower_double_products.cpp.
Value contract(const Value& left, const Value& right, int summed, bool is_exact = false);
inline bool is_double_product(const Node* node) {
  return node->is<op::Contract>() && node->type == ElementType::kF64 && !node->is_static;
}

}  // namespace tvp
