#pragma once

#include "compiler/ir/tensor/users.h"

// Recognises attention in a graph's primitives, whichever front end has spelt it.
namespace tvp {

// All views are over the space of the product of weights and values.
struct SpeltAttention {
  Value scores;  // the product of queries and keys
  Value logits;  // what the softmax is taken of
  Value values;
  bool gives_zeros;  // for a row that is wholly masked, in place of NaN
  // The nodes that depend on the scores. Nothing else than the attention needs any of them.
  std::unordered_set<const Node*> inside;
};

// If `product` multiplies values by a softmax along its summed dimension, which is its last.
std::optional<SpeltAttention> match_attention(const Node& product, const Users& users);

// Input `i` of the node that `value` looks at, over the same space. A reduction or a product runs
// along the dimension `along` of that space.
std::optional<Value> operand_of(const Value& value, std::size_t i, int along = -1);

}  // namespace tvp
