#pragma once

#include "compiler/ir/tensor/graph.h"

// The collectives that the partitioner adds.
//
// On the wire, the ranks' shares lie one after another. But until all levels are done, an
// all-gather's result and a reduce-scatter's input are in the order of the whole array, as
// [rounds, ranks, block]. The second level can then split the first's collectives like any node.
namespace tvp {

// The whole array, of which `share` is one rank's blocks.
Node& add_all_gather(Node& share, int level, std::int64_t ways, std::int64_t block);
// The sum of all ranks' `term`, or this rank's blocks of it. Both are stored as the term is.
Node& add_all_reduce(Node& term, int level);
Node& add_reduce_scatter(Node& term, int level, std::int64_t ways, std::int64_t block);

// Whether the node is a collective, and `dim` counts its ranks.
bool runs_over_ranks(const Node& node, int dim);

// Gives each collective its final form, with a transpose if a rank has more than one block.
void order_collectives_by_rank(Graph& graph);

}  // namespace tvp
