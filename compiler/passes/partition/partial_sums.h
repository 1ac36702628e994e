#pragma once

#include "compiler/passes/partition/shares.h"

namespace tvp {

// The nodes of which each rank has only a term so far, and the all-reduces that add the terms up.
// Where sums may be regrouped, the all-reduce is put off past additions and scalings, so that one
// serves several products.
class PartialSums {
 public:
  explicit PartialSums(Shares& shares) : shares_(shares) {}

  // The ranks will exchange the node's terms as PassOptions::partial_sum_type if `may_narrow`.
  void add(Node& node, bool may_narrow);
  // Comes before a node's rule. Returns true if the node needs no rule any more; otherwise its
  // inputs are now complete.
  bool take_over(Node& reader);
  // Completes the sums that only the host reads.
  void settle_results();

 private:
  bool is_partial(const Value& value) const { return may_narrow_.contains(value.node); }
  bool passes_on(const Node& reader) const;
  Storage storage_of_terms(const Node& node) const;
  void settle(Node& node, int reader_origin);

  // In sums_in_pieces.cpp.
  bool has_rows(const Value& value, std::int64_t rows) const;
  std::vector<Value> settle_in_pieces(Node& node, int reader_origin);
  bool add_to_pieces(Node& reader, std::size_t which, const std::vector<Value>& pieces);
  bool repeats_an_addition(Node& reader);
  Value rows_of(const Value& value, std::int64_t first, std::int64_t count);

  struct Addition {
    std::vector<Value> inputs;
    Node* result;
  };

  Shares& shares_;
  std::unordered_map<const Node*, bool> may_narrow_;     // for each partial sum
  std::unordered_map<const Node*, Addition> additions_;  // by the sum that was cut into pieces
  std::unordered_map<const Node*, Node*> repeated_;      // to the addition's result
};

}  // namespace tvp
