// A tensor group's large product goes in pieces of rows. Each piece is all-reduced while the next
// is multiplied, and less memory waits for what other chips will write.
#include <algorithm>

#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/partition/collectives.h"
#include "compiler/passes/partition/partial_sums.h"

namespace tvp {
namespace {

constexpr std::int64_t kFewestRowsInAPiece = 512, kMostPieces = 4;

// The pieces are whole arrays, in the order of their rows.
void become_concat(Node& node, const std::vector<Value>& pieces) {
  const Node& joined = *concat(pieces, 0).node;
  node.operation = joined.operation;
  node.space = joined.space;
  node.inputs = joined.inputs;
}

bool is_same(const Value& a, const Value& b) { return a.node == b.node && a.view == b.view; }

}  // namespace

// Whether rows_of() can cut the value, whose first dimension has so many rows.
bool PartialSums::has_rows(const Value& value, std::int64_t rows) const {
  if (!is_partial(value)) return value.view.limits.empty();
  const Node& node = *value.node;
  const bool has_product =
      node.is<op::Contract>() ||
      std::ranges::any_of(node.inputs, [&](const Value& x) { return is_partial(x); });
  return has_product && value.view.is_dense() && value.elements() == node.elements() &&
         node.space[0] == rows && !node.along()[0] &&
         std::ranges::all_of(node.inputs, [&](const Value& x) { return has_rows(x, rows); });
}

// Of a partial sum, only those rows are computed.
Value PartialSums::rows_of(const Value& value, std::int64_t first, std::int64_t count) {
  if (!is_partial(value)) return slice(value, 0, first, count);
  const Node& whole = *value.node;
  std::vector<Value> inputs;
  for (const Value& input : whole.inputs) inputs.push_back(rows_of(input, first, count));
  shares_.graph().resume_at(whole);
  Node& piece = shares_.graph().add_copy(whole, std::move(inputs));
  piece.space[0] = count;
  return {&piece, value.view.sliced(0, 0, count)};
}

// Returns the pieces, or none if it is not worth it. The node becomes what joins them.
std::vector<Value> PartialSums::settle_in_pieces(Node& node, int reader_origin) {
  if (shares_.level() != 1 || node.space.empty()) return {};
  const Value whole = {&node, node.layout().compact()};
  const std::int64_t rows = node.space[0];
  const std::int64_t pieces = std::min(rows / kFewestRowsInAPiece, kMostPieces);
  if (pieces < 2 || !has_rows(whole, rows)) return {};
  std::vector<Value> sums;
  for (std::int64_t first = 0, size = ceil_div(rows, pieces); first < rows; first += size) {
    const Value term = rows_of(whole, first, std::min(size, rows - first));
    term.node->storage = storage_of_terms(node);
    sums.push_back({&add_all_reduce(*term.node, shares_.level()), term.view});
  }
  may_narrow_.erase(&node);
  shares_.graph().resume(node.origin = reader_origin, nullptr);
  become_concat(node, sums);
  return sums;
}

// An addition, as to a residual stream, joins the pieces itself, which saves a copy.
bool PartialSums::add_to_pieces(Node& reader, std::size_t which, const std::vector<Value>& pieces) {
  if (pieces.empty() || reader.region != nullptr || !reader.is_map(VectorOp::kAdd)) return false;
  const Value &sum = reader.inputs[which], &other = reader.inputs[1 - which];
  if (!sum.view.is_dense() || sum.elements() != sum.node->elements() ||
      sum.size(0) != sum.node->space[0] || is_partial(other) || !other.view.limits.empty() ||
      shares_.block_of(*other.node) > 0)
    return false;
  std::vector<Value> results;
  for (std::int64_t first = 0; const Value& piece : pieces) {
    const Value rows = slice(other, 0, first, piece.size(0));
    // With the hint, the additions come after all the products.
    results.push_back(with_hint(reshape(piece, rows.shape()) + rows, Hint::kFuseWithUser));
    first += piece.size(0);
  }
  additions_[sum.node] = {reader.inputs, &reader};
  become_concat(reader, results);
  return true;
}

// The backward pass does an addition again, in place of keeping its result. One that went in pieces
// is kept, since otherwise the pieces would have to be joined twice.
bool PartialSums::repeats_an_addition(Node& reader) {
  if (additions_.empty()) return false;
  for (Value& input : reader.inputs) {
    if (const auto found = repeated_.find(input.node); found != repeated_.end())
      input.node = found->second;
  }
  if (!reader.is_map(VectorOp::kAdd)) return false;
  for (const Value& input : reader.inputs) {
    const auto found = additions_.find(input.node);
    if (found == additions_.end() ||
        !std::ranges::equal(found->second.inputs, reader.inputs, is_same))
      continue;
    repeated_[&reader] = found->second.result;
    return true;
  }
  return false;
}

}  // namespace tvp
