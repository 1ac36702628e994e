#include <cmath>
#include <limits>

#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// As [batch, head, position, feature].
Value by_head(const Call& call, std::size_t input, const std::string& heads_attribute) {
  const Value& x = call.ranked(input, 3, 4);
  if (x.rank() == 4) return x;
  const std::int64_t heads = bounded(call.integer(heads_attribute), heads_attribute, 1);
  return move_axis(regroup(x, 2, 1, {heads, x.size(2) / heads}), 2, 1);
}

// Back to three axes, if the first input has three.
Value like_first_input(const Call& call, const Value& y) {
  return call[0].rank() == 4 ? y : regroup(move_axis(y, 1, 2), 2, 2, {y.size(1) * y.size(3)});
}

// Each of `b`'s heads serves a group of `a`'s.
Value grouped_matmul(const Value& a, const Value& b) {
  const std::int64_t heads = a.size(1);
  require(b.size(1) > 0 && heads % b.size(1) == 0,
          "{} query heads do not divide among {} key heads", heads, b.size(1));
  return regroup(matmul(regroup(a, 1, 1, {b.size(1), heads / b.size(1)}), unsqueeze(b, 2)), 1, 2,
                 {heads});
}

Value masked(const Call& call, Value scores, std::int64_t past) {
  const Value never = scalar_like(scores, kMasked);
  const Value key = iota(call.graph(), scores.size(3), 3, 4);
  if (call.has(3)) {
    const Value& given = call.ranked(3, 1, 4);
    const bool is_boolean = given.type() == ElementType::kBool;
    // A short mask is padded from opset 24 on. Before that, it must broadcast.
    const std::int64_t missing = call.opset() < 24 ? 0 : scores.size(3) - given.size(-1);
    const Value mask = pad_axis(given, given.rank() - 1, 0, missing, is_boolean ? 0 : kMasked);
    scores = is_boolean ? select(mask, scores, never) : scores + cast_for(mask, scores);
  }
  if (call.flag("is_causal")) {
    const Value query = iota(call.graph(), scores.size(2), 2, 4) + static_cast<double>(past);
    scores = select(less_equal(key, query), scores, never);
  }
  return call.has(6) ? select(less(key, along_axis(call[6], 0, 4)), scores, never) : scores;
}

// A query that may see no key, as a left-padded one, attends to nothing instead of giving NaN. The
// terms of every other row add up to 1 or more.
Value softmax_or_zeros(const Value& scores) {
  const double lowest = -largest_finite(scores.type());
  const Value terms = exp(scores - maximum(reduce(VectorOp::kMax, scores, {3}), lowest));
  return terms * (1 / maximum(reduce(VectorOp::kAdd, terms, {3}), 1));
}

void attention(Call& call) {
  const Value query = by_head(call, 0, "q_num_heads");
  Value key = by_head(call, 1, "kv_num_heads");
  Value value = by_head(call, 2, "kv_num_heads");
  if (call.has(4)) key = concat({call.ranked(4, 4, 4), key}, 2);
  if (call.has(5)) value = concat({call.ranked(5, 4, 4), value}, 2);

  const double scale = call.real("scale", 1 / std::sqrt(static_cast<double>(query.size(3))));
  const double cap = call.real("softcap", 0);
  const Value scores = grouped_matmul(query, move_axis(key, 3, 2)) * scale;
  const Value capped = cap > 0 ? tanh(scores / cap) * cap : scores;
  const Value biased = masked(call, capped, call.has(4) ? call[4].size(2) : 0);
  const bool is_double =
      call.has("softmax_precision") && call.type("softmax_precision") == ElementType::kF64;
  const Value weights = softmax_or_zeros(is_double ? cast(biased, ElementType::kF64) : biased);

  call.give(like_first_input(call, grouped_matmul(cast_for(weights, value), value)));
  call.give(key, 1);
  call.bind(2, {value});
  const std::int64_t stage = call.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode must be 0 to 3");
  call.give(std::array{scores, capped, biased, weights}[stage], 3);
}

void rotary_embedding(Call& call) {
  const Value x = by_head(call, 0, "num_heads");
  const std::int64_t given =
      bounded(call.integer("rotary_embedding_dim", 0), "rotary_embedding_dim", 0);
  const std::int64_t half = (given == 0 ? x.size(3) : given) / 2;
  const auto table = [&](std::size_t input) {
    const Value rows = call.has(3) ? gather(call.ranked(input, 2, 2), call.ranked(3, 2, 2), 0)
                                   : call.ranked(input, 3, 3);
    return unsqueeze(slice(rows, 2, 0, half), 1);
  };
  const Value cosine = table(1);
  const Value sine = table(2);

  const bool interleaved = call.flag("interleaved");
  const Value real = slice(x, 3, 0, half, interleaved ? 2 : 1);
  const Value imaginary = slice(x, 3, interleaved ? 1 : half, half, interleaved ? 2 : 1);
  const int pair_axis = interleaved ? 4 : 3;
  const auto piece = [&](const Value& y) {
    return unsqueeze(call.rounded(x.type(), y), pair_axis);
  };
  const Value turned =
      concat({piece(cosine * real - sine * imaginary), piece(sine * real + cosine * imaginary)},
             pair_axis);
  const Value rest = slice(x, 3, 2 * half, x.size(3) - 2 * half);
  call.give(like_first_input(call, concat({regroup(turned, 3, 2, {2 * half}), rest}, 3)));
}

}  // namespace

std::vector<Operator> attention_operators() {
  return {
      {"Attention",
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
       attention},
      {"RotaryEmbedding", "interleaved num_heads rotary_embedding_dim", rotary_embedding},
  };
}

}  // namespace tvp::onnx
