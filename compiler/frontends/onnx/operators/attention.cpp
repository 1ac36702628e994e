#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/heads.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

Value by_head(const Call& call, std::size_t input, const std::string& heads_attribute) {
  const Value& x = call.ranked(input, 3, 4);
  return x.rank() == 4 ? x : split_heads(x, head_count(call, heads_attribute));
}

// Back to three axes, if the first input has three.
Value like_first_input(const Call& call, const Value& y) {
  return call[0].rank() == 4 ? y : merge_heads(y);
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

void attention(Call& call) {
  const Value query = by_head(call, 0, "q_num_heads");
  Value key = by_head(call, 1, "kv_num_heads");
  Value value = by_head(call, 2, "kv_num_heads");
  if (call.has(4)) key = concat({call.ranked(4, 4, 4), key}, 2);
  if (call.has(5)) value = concat({call.ranked(5, 4, 4), value}, 2);

  const Value scores = scaled_scores(call, query, key);
  const Value limited = capped(call, scores);
  const Value biased = masked(call, limited, call.has(4) ? call[4].size(2) : 0);
  const bool is_double =
      call.has("softmax_precision") && call.type("softmax_precision") == ElementType::kF64;
  const Value weights = softmax_or_zeros(is_double ? cast(biased, ElementType::kF64) : biased);

  call.give(like_first_input(call, weighted_values(cast_for(weights, value), value)));
  call.give(key, 1);
  call.bind(2, {value});
  const std::int64_t stage = call.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode must be 0 to 3");
  call.give(std::array{scores, limited, biased, weights}[stage], 3);
}

void rotary_embedding(Call& call) {
  const Value x = by_head(call, 0, "num_heads");
  const std::int64_t given =
      bounded(call.integer("rotary_embedding_dim", 0), "rotary_embedding_dim", 0);
  const std::int64_t half = (given == 0 ? x.size(3) : given) / 2;
  const auto table = [&](std::size_t input) {
    const Value rows = call.has(3) ? gather(call.ranked(input, 2, 2), call.ranked(3, 2, 2), 0)
                                   : call.ranked(input, 3, 3);
    return slice(rows, 2, 0, half);
  };
  const Value cosines = table(1);
  call.give(like_first_input(call, rotated(call, x, cosines, table(2), call.flag("interleaved"))));
}

// Two graphs may change the scores, and the weights that the softmax makes of them.
void flex_attention(Call& call) {
  const Value& query = call.ranked(0, 4, 4);
  const Value& value = call.ranked(2, 4, 4);
  const ElementType type = call.has("softmax_precision") ? call.type("softmax_precision")
                                                         : arithmetic_type(query.type());
  const auto modified = [&](const std::string& graph, const Value& x) {
    Value given = call.rounded(type, x);
    if (!call.has(graph)) return given;
    const Call::Inputs outputs = call.run_graph(graph, {Binding{given}});
    require(outputs.size() == 1 && !outputs[0].value().sequence &&
                outputs[0].value().value.shape() == x.shape(),
            "{} must give one tensor, in the shape that it takes", graph);
    return outputs[0].value().value;
  };
  const Value scores = modified("score_mod", scaled_scores(call, query, call.ranked(1, 4, 4)));
  const Value weights = modified("prob_mod", softmax(scores, {3}));
  call.give(weighted_values(cast_for(weights, value), value));
}

}  // namespace

std::vector<Operator> attention_operators() {
  return {
      {"Attention",
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
       attention},
      {"RotaryEmbedding", "interleaved num_heads rotary_embedding_dim", rotary_embedding},
      {"ai.onnx.preview.FlexAttention", "prob_mod scale score_mod softmax_precision",
       flex_attention},
      {"com.microsoft.GroupQueryAttention",
       "causal do_rotary kv_num_heads local_window_size num_heads qk_output rotary_interleaved "
       "scale smooth_softmax softcap",
       group_query_attention},
      {"com.microsoft.MultiHeadAttention", "mask_filter_value num_heads scale unidirectional",
       multi_head_attention},
      {"com.microsoft.RotaryEmbedding",
       "interleaved is_packed_batching num_heads rotary_embedding_dim scale",
       runtime_rotary_embedding},
  };
}

}  // namespace tvp::onnx
