#include <algorithm>
#include <limits>

#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

using enum VectorOp;
using Reduction = Value (*)(const Value&, const Axes&);

// TopK compares every pair of a row.
constexpr std::int64_t kLongestRankedRow = 1 << 13;

Value without(const Value& reduced, const Axes& axes, const Call& call) {
  if (call.flag("keepdims", true)) return reduced;
  Axes kept = all_axes(reduced.rank());
  std::erase_if(kept, [&](int axis) { return std::ranges::count(axes, axis) > 0; });
  return reshape(reduced, permuted(reduced.shape(), kept));
}

Operator reduction(std::string_view name, Reduction function) {
  return {name, "axes keepdims noop_with_empty_axes", [function](Call& call) {
            const Value& x = call[0];
            Axes axes = axes_in(call.list("axes", 1).value_or(Shape()), x.rank());
            if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = all_axes(x.rank());
            call.give(without(cast_for(function(x, axes), x), axes, call));
          }};
}

template <VectorOp Op>
Value plain(const Value& x, const Axes& axes) {
  return reduce(Op, x, axes);
}

Value sum_of_squares(const Value& x, const Axes& axes) { return reduce(kAdd, x * x, axes); }

Value log_sum_exp(const Value& input, const Axes& axes) {
  const Value x = as_real(input);
  const Value top = reduce(kMax, x, axes);
  // Subtracting an infinite maximum would turn a row of infinities into NaN.
  const Value shift =
      select(less(abs(top), std::numeric_limits<double>::infinity()), top, scalar_like(x, 0));
  return log(reduce(kAdd, exp(x - shift), axes)) + shift;
}

Operator arg_reduction(std::string_view name, VectorOp op) {
  return {name, "axis keepdims select_last_index", [op](Call& call) {
            const int axis = axis_in(call.integer("axis", 0), call[0].rank());
            call.give(without(arg_extreme(op, call[0], axis, call.flag("select_last_index")),
                              {axis}, call));
          }};
}

Operator cumulative(std::string_view name, VectorOp op) {
  return {name, "exclusive reverse", [op](Call& call) {
            const int axis = axis_in(call.fixed_integer(1), call[0].rank());
            Value x = call.flag("reverse") ? flip(call[0], axis) : call[0];
            if (call.flag("exclusive")) x = pad_axis(x, axis, 1, -1, op == kMul ? 1 : 0);
            x = scan(op, x, axis);
            call.give(call.flag("reverse") ? flip(x, axis) : x);
          }};
}

// An element's rank is the number of elements that come before it in the sorted row.
void top_k(Call& call) {
  Graph& graph = call.graph();
  const int rank = call[0].rank();
  const int axis = axis_in(call.integer("axis", -1), rank);
  const std::int64_t length = call[0].size(axis);
  const std::int64_t k = call.has("k") ? call.integer("k") : call.fixed_integer(1);
  require(k >= 0 && k <= length, "k is {}, and the axis has {} elements", k, length);
  require(length <= kLongestRankedRow, "an axis of {} is not supported; the limit is {}", length,
          kLongestRankedRow);

  const Value rows = move_axis(call[0], axis, rank - 1);
  const Value self = unsqueeze(rows, rank);
  const Value other = unsqueeze(rows, rank - 1);
  const Value position = iota(graph, length, rank, rank + 1);
  const auto is_below = [](const Value& a, const Value& b) {  // NaN is the largest
    return is_float(a.type()) ? less(a, b) | (is_nan(b) & equal(a, a)) : less(a, b);
  };
  const auto& [low, high] =
      call.flag("largest", true) ? std::tie(self, other) : std::tie(other, self);
  const Value is_earlier = less(position, iota(graph, length, rank - 1, rank + 1));
  const Value beats = select(is_earlier, !is_below(high, low), is_below(low, high));
  const Value ranks =
      move_axis(reduce(kAdd, cast(beats, ElementType::kI64), {rank}), rank, rank - 1);
  const Value chosen =
      select(equal(ranks, iota(graph, k, rank - 1, rank + 1)), position, scalar_like(position, 0));
  const Value indices =
      move_axis(regroup(reduce(kMax, chosen, {rank}), rank, 1, {}), rank - 1, axis);
  call.give(gather_elements(call[0], indices, axis));
  call.give(indices, 1);
}

}  // namespace

std::vector<Operator> reduction_operators() {
  using X = const Value&;
  using A = const Axes&;
  return {
      arg_reduction("ArgMax", kMax),
      arg_reduction("ArgMin", kMin),
      cumulative("CumProd", kMul),
      cumulative("CumSum", kAdd),
      reduction("ReduceL1", [](X x, A axes) { return reduce(kAdd, abs(x), axes); }),
      reduction("ReduceL2", [](X x, A axes) { return sqrt(sum_of_squares(as_real(x), axes)); }),
      reduction("ReduceLogSum", [](X x, A axes) { return log(reduce(kAdd, as_real(x), axes)); }),
      reduction("ReduceLogSumExp", log_sum_exp),
      reduction("ReduceMax", plain<kMax>),
      reduction("ReduceMean", mean),
      reduction("ReduceMin", plain<kMin>),
      reduction("ReduceProd", plain<kMul>),
      reduction("ReduceSum", plain<kAdd>),
      reduction("ReduceSumSquare", sum_of_squares),
      {"TopK", "axis k largest sorted", top_k},
  };
}

}  // namespace tvp::onnx
