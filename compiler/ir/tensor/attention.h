// Attention as one primitive, whose scores never leave VMEM.
#pragma once

#include <array>
#include <string_view>

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// The space of an Attention node's inputs: batch, heads of keys, the group of query heads that
// share one, queries, keys, and the size of a head. Attention with a ScoreChange has one more, for
// the size of its values.
inline constexpr std::string_view kAttentionDims = "bhgqkde";
enum AttentionDim : std::uint8_t {
  kBatchDim,
  kHeadDim,
  kGroupDim,
  kQueryDim,
  kKeyDim,
  kSizeDim,
  kValueDim
};

// q and the result are "bqhgd", and k and v "bkhd". The queries are the last of the keys'
// positions, which are int32. With a window, a query sees that many keys, itself included.
// The number of keys may be a run-time size.
Value causal_attention(const Value& q, const Value& k, const Value& v, const Value& positions,
                       std::int64_t window);

// Of q, k and v, as views like the node's own inputs. `gradient` has the node's space.
std::array<Value, 3> attention_gradients(Node& attention, const Value& gradient);

// A node's inputs are q, k and v; for a gradient, that of the result, the log-sums and the results'
// products with their gradients; and, if any score is masked, the queries' and the keys' positions.
// With a ScoreChange, that does any masking, and its operands follow v.
bool is_masked(const Node& attention);

// Where a node's results go in its array, over the space of its inputs.
std::vector<View> attention_results(const Node& node);

}  // namespace tvp
