#include "compiler/passes/partition/collectives.h"

#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

constexpr int kRankDim = 1;

Node& add_sum(CollectiveKind kind, int level, const Shape& space, const Value& terms) {
  Node& sum = terms.graph().add({op::Collective{kind, level}, terms.type(), space, {terms}});
  sum.storage = terms.node->storage;
  return sum;
}

void order_all_gather(Node& node) {
  node.inputs = {flat(*node.inputs[0].node)};
  if (node.space[0] == 1) {
    node.space = {node.elements()};
    return;
  }
  Node& by_rank = node.graph->add_copy(node, node.inputs);
  by_rank.space = permuted(node.space, {1, 0, 2});
  node.operation = op::Map{};
  node.inputs = {transpose({&by_rank, View::dense(by_rank.space)}, {1, 0, 2})};
}

void order_reduce_scatter(Node& node) {
  Node* terms = node.inputs[0].node;
  if (node.space[0] > 1) {
    terms = materialise(transpose(node.inputs[0], {1, 0, 2})).node;
    terms->storage = node.storage;
  }
  node.inputs = {flat(*terms)};
  node.space = {node.elements()};
}

}  // namespace

Node& add_all_gather(Node& share, int level, std::int64_t ways, std::int64_t block) {
  const Shape space = {share.elements() / block, ways, block};
  return share.graph->add({op::Collective{CollectiveKind::kAllGather, level},
                           share.type,
                           space,
                           {{&share, View::dense({space[0], 1, block}).broadcast(space)}}});
}

Node& add_all_reduce(Node& term, int level) {
  return add_sum(CollectiveKind::kAllReduce, level, {term.elements()}, flat(term));
}

Node& add_reduce_scatter(Node& term, int level, std::int64_t ways, std::int64_t block) {
  const std::int64_t rounds = term.elements() / (ways * block);
  return add_sum(CollectiveKind::kReduceScatter, level, {rounds, 1, block},
                 {&term, View::dense({rounds, ways, block})});
}

bool runs_over_ranks(const Node& node, int dim) {
  return node.is<op::Collective>() && dim == kRankDim;
}

void order_collectives_by_rank(Graph& graph) {
  for (Node* node : graph.needed_nodes()) {
    graph.resume(node->origin, nullptr);
    if (node->is_collective(CollectiveKind::kAllGather)) order_all_gather(*node);
    if (node->is_collective(CollectiveKind::kReduceScatter)) order_reduce_scatter(*node);
  }
}

}  // namespace tvp
