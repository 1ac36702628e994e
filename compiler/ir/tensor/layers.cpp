#include "compiler/ir/tensor/layers.h"

#include "compiler/ir/tensor/claims.h"
#include "support/input_error.h"

namespace tvp {

Value matmul(const Value& a, const Value& b) {
  require(a.rank() > 0 && b.rank() > 0, "a matrix product needs operands with at least one axis");
  const Value left = a.rank() == 1 ? unsqueeze(a, 0) : a;
  const Value right = b.rank() == 1 ? unsqueeze(b, 1) : b;
  if (left.size(-1) != right.size(-2)) {
    throw InputError("cannot multiply {} by {}", to_string(a.shape()), to_string(b.shape()));
  }
  // An outer product of exact values, such as positions times rotary frequencies, stays in fp32.
  const auto is_exact = [](const Value& x) {
    return x.node->storage.is_precise || x.node->is_static;
  };
  Value product = left.size(-1) == 1 && is_float(a.type()) && is_exact(a) && is_exact(b)
                      ? left * right
                      : contract(unsqueeze(left, left.rank() - 1),
                                 unsqueeze(move_axis(right, right.rank() - 1, right.rank() - 2),
                                           right.rank() - 2),
                                 1);
  if (a.rank() == 1) product = regroup(product, product.rank() - 2, 1, {});
  if (b.rank() == 1) product = regroup(product, product.rank() - 1, 1, {});
  return product;
}

Value convolve(const Value& x, const Value& w, const std::vector<Slide>& slides,
               std::int64_t groups, double fill, bool is_exact) {
  const int spatial = static_cast<int>(slides.size());
  const std::int64_t filters = w.size(0);
  if (groups < 1 || filters % groups != 0 || x.size(1) % groups != 0 ||
      x.size(1) / groups != w.size(1)) {
    throw InputError("weights {} in {} groups do not suit an input {}", to_string(w.shape()),
                     groups, to_string(x.shape()));
  }
  // Both become [batch, positions..., group, filter, kernel..., channel].
  Value patches = regroup(unfold(x, slides, fill), 1, 1, {groups, 1, w.size(1)});
  patches = move_axis(patches, 3, patches.rank() - 1);
  patches = move_axis(move_axis(patches, 1, 2 + spatial), 1, 2 + spatial);
  const Value weights = regroup(move_axis(w, 1, w.rank() - 1), 0, 1, {groups, filters / groups});
  // A depthwise filter would take six passes to fill a few cells of the MXU, so the VPU does that.
  const bool is_for_vpu = is_exact && groups > 1 && w.size(1) == 1 && is_float(x.type());
  const int kept = patches.rank() - spatial - 1;
  const Value sums =
      is_for_vpu ? regroup(reduce_in_turn(VectorOp::kAdd, patches * weights,
                                          part(all_axes(patches.rank()), kept, patches.rank())),
                           kept, spatial + 1, {})
                 : contract(patches, weights, spatial + 1, is_exact);
  return move_axis(regroup(sums, 1 + spatial, 2, {filters}), 1 + spatial, 1);
}

Value convolve_channels_last(const Value& x, const Value& w, const std::vector<Slide>& slides) {
  return move_axis(convolve(move_axis(x, 3, 1), transpose(w, {3, 2, 0, 1}), slides, 1), 1, 3);
}

Value mean(const Value& x, const Axes& axes) {
  const auto count = static_cast<double>(element_count(permuted(x.shape(), axes)));
  if (count == 1) return reduce(VectorOp::kAdd, x, axes);
  if (is_float(x.type())) return reduce(VectorOp::kAdd, x, axes) / count;
  if (size_of(x.type()) < 8)
    return cast(reduce(VectorOp::kAdd, cast(x, ElementType::kI64), axes) / count, x.type());

  // A sum of 64-bit integers may not fit, so their quotients and remainders are summed apart.
  const auto remainder = [&](const Value& y) {
    return map(VectorOp::kRem, {y, scalar_like(y, count)});
  };
  const Value remainders = reduce(VectorOp::kAdd, remainder(x), axes);
  const Value whole = reduce(VectorOp::kAdd, x / count, axes) + remainders / count;
  const Value rest = remainder(remainders);
  // A rest of the other sign brings the mean one step toward zero.
  return select(less(0, whole) & less(rest, 0), whole - 1,
                select(less(whole, 0) & less(0, rest), whole + 1, whole));
}

Value sigmoid(const Value& x) { return 1 / (exp(-x) + 1); }

Value largest_for_shift(const Value& x, const Axes& axes) {
  const Value largest = reduce(VectorOp::kMax, x, axes);
  return with_hint(largest.node == x.node ? materialise(x) : largest, Hint::kStopGradient);
}

Value softmax(const Value& x, const Axes& axes) {
  if (const std::optional<Value> claimed = claimed_softmax(x, axes)) return *claimed;
  const Value weights = exp(x - largest_for_shift(x, axes));
  return weights * (1 / reduce(VectorOp::kAdd, weights, axes));
}

// With enough queries to fill the VPU's lanes, they lie across those, so no sum crosses lanes. A
// user's unit takes each row in one piece instead.
Value attend_by_scores(const Value& q, const Value& k, const Value& v, const Value& allowed,
                       double scale) {
  const bool is_turned = q.size(-2) >= k.size(-2) && !is_claimed(q.graph(), kSoftmaxClaim);
  const auto turned = [](const Value& x) { return move_axis(x, x.rank() - 1, x.rank() - 2); };
  Value scores = is_turned ? turned(matmul(k, turned(q))) : matmul(q, turned(k));
  if (scale != 1) scores = scores * scale;
  if (allowed.node != nullptr)
    scores = select(allowed, scores, identity_of(VectorOp::kMax, scores));
  return matmul(softmax(scores, {scores.rank() - 1}), v);
}

Value log_softmax(const Value& x, const Axes& axes) {
  const Value shifted = x - reduce(VectorOp::kMax, x, axes);
  return shifted - log(reduce(VectorOp::kAdd, exp(shifted), axes));
}

Value arg_extreme(VectorOp op, const Value& x, int axis, bool last_of_equals) {
  require(x.size(axis) > 0, "axis {} is empty", axis);
  Value is_extreme = equal(x, reduce(op, x, {axis}));
  if (is_float(x.type())) is_extreme = is_extreme | is_nan(x);
  const Value positions = iota(x.graph(), x.size(axis), axis, x.rank());
  const Value never =
      scalar_like(positions, last_of_equals ? 0 : static_cast<double>(x.size(axis) - 1));
  return reduce(last_of_equals ? VectorOp::kMax : VectorOp::kMin,
                select(is_extreme, positions, never), {axis});
}

Value checked_index(const Value& indices, std::int64_t limit) {
  return gather(iota(indices.graph(), limit), indices, 0);
}

Value checked_count(const Value& counts, std::int64_t limit) {
  return checked_index(select(less(counts, 0), counts - static_cast<double>(limit), counts), limit);
}

Value gather_elements(const Value& data, const Value& indices, int axis) {
  require(indices.rank() == data.rank(), "data and indices differ in rank");
  const View layout = View::dense(data.shape());
  Value flat = checked_index(indices, data.size(axis)) * static_cast<double>(layout.strides[axis]);
  for (int d = 0; d < data.rank(); ++d) {
    if (d == axis) continue;
    require(indices.size(d) <= data.size(d), "indices are larger than the data on axis {}", d);
    if (indices.size(d) == 1) continue;
    flat = flat + iota(data.graph(), indices.size(d), d, data.rank()) *
                      static_cast<double>(layout.strides[d]);
  }
  return gather(reshape(data, {data.elements()}), flat, 0);
}

}  // namespace tvp
