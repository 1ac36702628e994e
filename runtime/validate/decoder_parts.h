#pragma once

#include "compiler/ir/tensor/sorting.h"

// The parts of a decoder layer as PyTorch models spell them, with bf16 in and out and fp32 inside.
namespace tvp::decoder {

// Over the last axis. `weight` may have no node.
Value rms_norm(const Value& x, const Value& weight);
// x is [tokens, heads, size], and the tables are [tokens, size].
Value rotate(const Value& x, const Value& cosines, const Value& sines);
Value silu(const Value& x);
Value gelu_tanh(const Value& x);

struct AttentionRules {
  std::int64_t window = 0;  // 0 for none, as for `softcap`
  double softcap = 0;
};
// Causal, as one fused kernel. Each is [heads, positions, size].
Value attend(const Value& q, const Value& k, const Value& v, const AttentionRules& rules = {});

// A softmax of each token's logits, its `k` largest, and those divided by their sum.
TopK route(const Value& logits, std::int64_t k);
// The positions of a list, in the stable order of its ids.
Value order_by_expert(const Value& ids);
// `rows` is [tokens * k, width] and `weights` [tokens, k].
Value weighted_sum(const Value& rows, const Value& weights);

// The int32 numbers from 0 below `count`.
Value counting(Graph& graph, std::int64_t count);
// `count` int32 numbers below `limit`, each about equally often, in a seeded order.
Value evenly_spread(Graph& graph, std::int64_t count, std::int64_t limit);

}  // namespace tvp::decoder
