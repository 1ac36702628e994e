#pragma once

#include <limits>

#include "compiler/frontends/onnx/call.h"

// What the attention operators share. Their tensors are [batch, head, position, feature].
namespace tvp::onnx {

inline constexpr double kMasked = -std::numeric_limits<double>::infinity();

// From and to [batch, position, the features of all heads]. A tensor of four axes is split already.
Value split_heads(const Value& x, std::int64_t heads);
Value merge_heads(const Value& x);
std::int64_t head_count(const Call& call, const std::string& attribute);

// Each of `b`'s heads serves a group of `a`'s.
Value grouped_matmul(const Value& a, const Value& b);
// The same, as the end of attention. The compiler then keeps its scores on the chip.
Value weighted_values(const Value& weights, const Value& values);
// The node's `scale`, or else one over the root of a head's size. ONNX Runtime writes 0 for that.
Value scaled_scores(const Call& call, const Value& query, const Value& key,
                    bool zero_is_default = false);
// By the node's `softcap`.
Value capped(const Call& call, const Value& scores);
// A query that may see no key, as a left-padded one, attends to nothing instead of giving NaN.
Value softmax_or_zeros(const Value& scores);

// Turns pairs of features. The tables are [batch, position, pairs], and further features stay.
Value rotated(const Call& call, const Value& x, const Value& cosines, const Value& sines,
              bool is_interleaved);

// ONNX Runtime's own operators.
void group_query_attention(Call& call);
void multi_head_attention(Call& call);
void runtime_rotary_embedding(Call& call);

}  // namespace tvp::onnx
