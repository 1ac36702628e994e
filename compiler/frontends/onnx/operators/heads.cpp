#include "compiler/frontends/onnx/operators/heads.h"

#include <cmath>

#include "compiler/frontends/onnx/operators/shared.h"
#include "compiler/ir/tensor/claims.h"
#include "support/input_error.h"

namespace tvp::onnx {

Value split_heads(const Value& x, std::int64_t heads) {
  return x.rank() == 4 ? x : move_axis(regroup(x, 2, 1, {heads, x.size(2) / heads}), 2, 1);
}

Value merge_heads(const Value& x) {
  return regroup(move_axis(x, 1, 2), 2, 2, {x.size(1) * x.size(3)});
}

std::int64_t head_count(const Call& call, const std::string& attribute) {
  return bounded(call.integer(attribute), attribute, 1);
}

Value grouped_matmul(const Value& a, const Value& b) {
  const std::int64_t heads = a.size(1);
  require(b.size(1) > 0 && heads % b.size(1) == 0,
          "{} query heads do not divide among {} key heads", heads, b.size(1));
  return regroup(matmul(regroup(a, 1, 1, {b.size(1), heads / b.size(1)}), unsqueeze(b, 2)), 1, 2,
                 {heads});
}

Value weighted_values(const Value& weights, const Value& values) {
  return with_hint(grouped_matmul(weights, values), Hint::kEndsAttention);
}

Value scaled_scores(const Call& call, const Value& query, const Value& key, bool zero_is_default) {
  const double usual = 1 / std::sqrt(static_cast<double>(query.size(3)));
  const double given = call.real("scale", usual);
  return grouped_matmul(query, move_axis(key, 3, 2)) *
         (given == 0 && zero_is_default ? usual : given);
}

Value capped(const Call& call, const Value& scores) {
  const double cap = call.real("softcap", 0);
  return cap > 0 ? tanh(scores / cap) * cap : scores;
}

// The terms of every other row add up to 1 or more.
Value softmax_or_zeros(const Value& scores) {
  // A plain softmax leaves NaN in a row that is wholly masked.
  if (const std::optional<Value> claimed = claimed_softmax(scores, {3}))
    return select(equal(scores, kMasked), scalar_like(*claimed, 0), *claimed);
  const double lowest = -largest_finite(scores.type());
  const Value terms = exp(scores - maximum(reduce(VectorOp::kMax, scores, {3}), lowest));
  return terms * (1 / maximum(reduce(VectorOp::kAdd, terms, {3}), 1));
}

Value rotated(const Call& call, const Value& x, const Value& cosines, const Value& sines,
              bool is_interleaved) {
  const std::int64_t half = cosines.size(2);
  const Value cosine = unsqueeze(cosines, 1), sine = unsqueeze(sines, 1);
  const Value real = slice(x, 3, 0, half, is_interleaved ? 2 : 1);
  const Value imaginary = slice(x, 3, is_interleaved ? 1 : half, half, is_interleaved ? 2 : 1);
  const int pair_axis = is_interleaved ? 4 : 3;
  const auto piece = [&](const Value& y) {
    return unsqueeze(call.rounded(x.type(), y), pair_axis);
  };
  const Value turned =
      concat({piece(cosine * real - sine * imaginary), piece(sine * real + cosine * imaginary)},
             pair_axis);
  const Value rest = slice(x, 3, 2 * half, x.size(3) - 2 * half);
  return concat({regroup(turned, 3, 2, {2 * half}), rest}, 3);
}

}  // namespace tvp::onnx
