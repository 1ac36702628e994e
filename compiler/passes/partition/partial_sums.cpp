#include "compiler/passes/partition/partial_sums.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/tensor/evaluate.h"
#include "compiler/passes/partition/collectives.h"

namespace tvp {
namespace {

// A weight or a finite number. With an infinite factor, a term of 0 would spoil the sum.
bool is_scale(const Value& factor) {
  if (is_resident(*factor.node)) return true;
  const std::optional<double> number =
      factor.node->elements() == 1 ? uniform_value(factor) : std::nullopt;
  return number && std::isfinite(*number);
}

}  // namespace

void PartialSums::add(Node& node, bool may_narrow) {
  may_narrow_[&node] = may_narrow;
  if (!shares_.regroups_sums()) settle(node, node.origin);
}

// Whether the sum of the reader's results over the ranks is its result on the complete sums.
bool PartialSums::passes_on(const Node& reader) const {
  if (reader.region != nullptr || !reader.is<op::Map>()) return false;
  const auto is_term = [&](const Value& x) {
    return is_partial(x) && shares_.uses(*x.node) == 1 && x.view.windows.empty() &&
           x.node->elements() == reader.elements();
  };
  const std::vector<Value>& inputs = reader.inputs;
  if (reader.is_map(VectorOp::kAdd)) return is_term(inputs[0]) && is_term(inputs[1]);
  return reader.is_map(VectorOp::kMul) && is_term(inputs[0]) &&
         shares_.block_of(*inputs[1].node) == 0 && is_scale(inputs[1]);
}

bool PartialSums::take_over(Node& reader) {
  if (repeats_an_addition(reader)) return true;
  if (std::ranges::none_of(reader.inputs, [&](const Value& x) { return is_partial(x); }))
    return false;
  if (passes_on(reader)) {
    add(reader, std::ranges::all_of(reader.inputs, [&](const Value& input) {
          return !is_partial(input) || may_narrow_.at(input.node);
        }));
    return true;
  }
  for (std::size_t i = 0; i < reader.inputs.size(); ++i) {
    if (!is_partial(reader.inputs[i])) continue;
    Node& sum = *reader.inputs[i].node;
    const std::vector<Value> pieces = settle_in_pieces(sum, reader.origin);
    if (pieces.empty()) settle(sum, reader.origin);
    if (add_to_pieces(reader, i, pieces)) return true;
  }
  return false;
}

void PartialSums::settle_results() {
  for (Node* result : shares_.graph().result_nodes()) {
    if (may_narrow_.contains(result)) settle(*result, result->origin);
  }
}

Storage PartialSums::storage_of_terms(const Node& node) const {
  const std::optional<ElementType>& narrow = shares_.options().partial_sum_type;
  if (!narrow || node.type != ElementType::kF32) return {node.storage.type, true};
  const ElementType type = may_narrow_.at(&node) ? *narrow : node.type;
  return {type, type == ElementType::kF32};
}

// The node becomes the complete sum, so that its readers need no change. If it must be stored in
// another type than the terms, it becomes a cast, which waits until its reader needs it.
void PartialSums::settle(Node& node, int reader_origin) {
  Graph& graph = shares_.graph();
  graph.resume(node.origin, nullptr);
  Node& term = graph.add_copy(node, node.inputs);
  term.storage = storage_of_terms(node);
  may_narrow_.erase(&node);
  Node& sum = add_all_reduce(term, shares_.level());
  node.space = sum.space;
  if (node.storage.type && node.storage.type != sum.storage.type) {
    node.operation = op::Map{};
    node.inputs = {flat(sum)};
    node.origin = reader_origin;
  } else {
    node.operation = sum.operation;
    node.inputs = sum.inputs;
    node.storage = sum.storage;
  }
  graph.resume(reader_origin, nullptr);
}

}  // namespace tvp
