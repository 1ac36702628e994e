#pragma once

#include "compiler/frontends/onnx/call.h"
#include "compiler/ir/tensor/layers.h"

// What more than one family of operators needs.
namespace tvp::onnx {

inline constexpr std::string_view kConvAttributes =
    "auto_pad dilations group kernel_shape pads strides";

// A convolution's or pool's window along each spatial axis of x, from the node's attributes.
struct Windows {
  std::vector<Slide> slides;
  Shape pads_after;  // as declared; ceil_mode can reach past them
};
Windows windows_of(const Call& call, const Value& x, const Shape& kernel);
// An attribute with `count` entries, each at least `lowest`.
Shape per_axis(const Call& call, const std::string& name, std::size_t count, std::int64_t fallback,
               std::int64_t lowest);

std::vector<Value> split_into(const Value& x, int axis, const Shape& sizes);
// `count` sizes of `size` that add up to `length`, the last ones smaller if need be.
Shape pieces_of(std::int64_t length, std::int64_t size, std::int64_t count);

// Floats as they are, and integers in a float that holds their type: for 64 bits, in float64.
Value as_real(const Value& x);
// Integers of any type, as int64. Throws InputError for floats.
Value as_indices(const Value& x);
// In the type that arithmetic on it gives.
inline Value widened(const Value& x) { return cast(x, arithmetic_type(x.type())); }
// A copy in row-major order that the compiler will not work out, even of a constant.
Value read_on_chip(const Value& x);
// As Cast, whose `saturate` and `round_mode` attributes it reads.
Value converted(const Call& call, const Value& x, ElementType type);

// With +0 for -0. ONNX takes the two for equal, and a sort does not.
Value with_one_zero(const Value& x);
// `x` at these positions of an axis. Either may be padded.
Binding at_positions(const Binding& x, const Binding& positions, int axis);

Value average_pool(const Call& call, const Value& x);
Value leaky_relu(const Value& x, const Value& slope);
Value elu(const Value& x, double alpha);
Value hard_sigmoid(const Value& x, double alpha, double beta);
Value softplus(const Value& x);
Value gelu(const Value& x, bool is_approximate);

// Adds a convolution's third input, if it has one.
Value with_bias(const Value& y, const Call& call);
void transposed_convolution(Call& call);
void resize(Call& call);
void determinant(Call& call);
void scan_over_axes(Call& call);
void linear_attention(Call& call);
void branch(Call& call);
void roi_align(Call& call);
void unique(Call& call);
void non_max_suppression(Call& call);
void give_normal_noise(Call& call, const Shape& shape, ElementType usual_type);

// Whether the operands can meet on the int8 MXU: 8-bit, and scaled alike along each sum.
bool can_multiply(const Quantised& a, const Quantised& b);
// The same for the fp8 mode: E4M3, and no zero points.
bool can_multiply_in_fp8(const Quantised& a, const Quantised& b);
bool can_convolve(const Quantised& x, const Quantised& w);
// Whether no sum of so many products, with the zero points taken off, can wrap.
bool fits_int32(const Quantised& a, const Quantised& b, std::int64_t terms);
// int32 results, with the zero points taken off.
Value integer_matmul(const Quantised& a, const Quantised& b);
Value integer_convolve(const Call& call, const Quantised& x, const Quantised& w);
// The same, times both scales.
Value scaled_matmul(const Quantised& a, const Quantised& b);
Value scaled_convolve(const Call& call, const Quantised& x, const Quantised& w);
// Of a matrix.
Quantised transposed(const Quantised& matrix);

}  // namespace tvp::onnx
