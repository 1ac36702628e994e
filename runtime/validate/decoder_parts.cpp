#include "runtime/validate/decoder_parts.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "compiler/ir/tensor/layers.h"

namespace tvp::decoder {

using enum ElementType;

Value rms_norm(const Value& x, const Value& weight) {
  const Value normal = x * map(VectorOp::kRsqrt, {mean(x * x, {x.rank() - 1}) + 1e-6});
  return cast(weight.node == nullptr ? normal : normal * weight, kBf16);
}

Value rotate(const Value& x, const Value& cosines, const Value& sines) {
  const std::int64_t half = x.size(2) / 2;
  const Value turned = concat({-slice(x, 2, half, half), slice(x, 2, 0, half)}, 2);
  return cast(x * unsqueeze(cosines, 1) + turned * unsqueeze(sines, 1), kBf16);
}

Value silu(const Value& x) { return x * sigmoid(x); }

Value gelu_tanh(const Value& x) {
  return x * 0.5 * (tanh((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi)) + 1);
}

Value attend(const Value& q, const Value& k, const Value& v, const AttentionRules& rules) {
  Graph& graph = q.graph();
  const std::int64_t queries = q.size(1), keys = k.size(1);
  const Value grouped = regroup(q, 0, 1, {k.size(0), q.size(0) / k.size(0)});
  Value scores = matmul(grouped, unsqueeze(move_axis(k, 1, 2), 1)) *
                 (1 / std::sqrt(static_cast<double>(q.size(2))));
  if (rules.softcap > 0) scores = tanh(scores / rules.softcap) * rules.softcap;
  const Value key = counting(graph, keys);
  const Value query = unsqueeze(slice(key, 0, keys - queries, queries), 1);
  const Value never = identity_of(VectorOp::kMax, scores);
  if (queries > 1) scores = select(less_equal(key, query), scores, never);
  if (rules.window > 0 && rules.window < keys)
    scores = select(less(query - static_cast<double>(rules.window), key), scores, never);
  const Value mixed =
      with_hint(matmul(softmax(scores, {3}), unsqueeze(v, 1)), Hint::kEndsAttention);
  return reshape(cast(mixed, kBf16), q.shape());
}

TopK route(const Value& logits, std::int64_t k) {
  const auto [weights, ids] = top_k(softmax(logits, {1}), 1, k);
  return {cast(weights / reduce(VectorOp::kAdd, weights, {1}), kBf16), ids};
}

Value order_by_expert(const Value& ids) {
  const std::int64_t count = ids.elements();
  return sort_by({{reshape(ids, {count})}}, {counting(ids.graph(), count)}, 0)[0];
}

Value weighted_sum(const Value& rows, const Value& weights) {
  const Value terms = regroup(rows, 0, 1, weights.shape()) * unsqueeze(weights, 2);
  return regroup(cast(reduce(VectorOp::kAdd, terms, {1}), kBf16), 1, 1, {});
}

Value counting(Graph& graph, std::int64_t count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return graph.constant(make_tensor(std::move(numbers), {count}).converted(kI32));
}

Value evenly_spread(Graph& graph, std::int64_t count, std::int64_t limit) {
  Shape numbers(count);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must have the same
  for (std::int64_t i = 0; i < count; ++i) {
    numbers[i] = i * limit / count;
    std::swap(numbers[i], numbers[random() % (i + 1)]);
  }
  return graph.constant(make_tensor(std::move(numbers), {count}).converted(kI32));
}

}  // namespace tvp::decoder
