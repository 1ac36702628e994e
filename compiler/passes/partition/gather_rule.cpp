// The rule for a gather, which follows a split of its indices, or else one of its table.
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/partition/rules.h"

namespace tvp {
namespace {

// The data, with the indexed dimension in the place of the list's.
Value indexed_table(const Node& node) {
  const auto [dim, limit, stride] = *node.as<op::Gather>();
  Value table = node.inputs[0];
  table.view.shape[dim] = limit;
  table.view.strides[dim] = stride;
  return table;
}

void set_table(Node& node, const Value& table) {
  op::Gather& indexing = *node.as<op::Gather>();
  Value& data = node.inputs[0] = table;
  indexing.limit = std::exchange(data.view.shape[indexing.dim], node.space[indexing.dim]);
  indexing.stride = std::exchange(data.view.strides[indexing.dim], 0);
}

// Each rank has one range of rows. It looks up the indices that fall there, and gives zeros for the
// others, so the ranks' results add up to the whole. An index that no rank has gives zeros too.
void look_up_own_rows(Node& node, Value table, const Cut& cut, Shares& shares) {
  const Value indices = node.inputs[1];
  const auto rows = static_cast<double>(table.size(cut.dim));
  const Value own = select(less(indices, 0), indices + rows, indices) -
                    shares.rank_times(cut.run, indices.type());
  const Value nearest = minimum(maximum(own, 0), static_cast<double>(cut.run - 1));
  shares.take_share(table, cut);
  Node& lookup = shares.graph().add({node.operation, node.type, node.space, {table, nearest}});
  set_table(lookup, table);
  const Value found = {&lookup, lookup.layout()}, is_own = equal(own, nearest);
  node.operation = op::Map{VectorOp::kSelect};
  node.inputs = {{is_own.node, is_own.view.spread(node.space, {cut.dim})},
                 found,
                 broadcast_to(scalar_like(found, 0), node.space)};
}

}  // namespace

void split_gather(Node& node, Shares& shares, PartialSums& sums) {
  Value& data = node.inputs[0];
  Value& indices = node.inputs[1];
  const int dim = node.as<op::Gather>()->dim;
  if (const std::optional<Cut> cut = shares.cut_in(indices)) {
    shares.take_share(indices, *cut);
    is_resident(*data.node) ? shares.gather_for_one_use(data) : shares.make_whole(data);
    shares.take_share(data, {dim, cut->run});
    return shares.shrink(node, {dim, cut->run});
  }
  shares.make_whole(indices);
  Value table = indexed_table(node);
  const std::optional<Cut> cut = shares.cut_in(table);
  if (cut && cut->dim != dim) {
    shares.take_share(table, *cut);
    set_table(node, table);
    shares.shrink(node, *cut);
  } else if (cut && shares.regroups_sums() && node.type == ElementType::kF32 &&
             cut->run * shares.ways() == table.size(dim)) {
    look_up_own_rows(node, table, *cut, shares);
    sums.add(node, true);
  } else {
    shares.make_whole(data);
  }
}

}  // namespace tvp
