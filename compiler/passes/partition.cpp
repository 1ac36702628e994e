// Rewrites the graph as what one chip of a slice computes.
//
// The first level's ranks split the inputs' batch, and the second's the columns of large weights.
// A split passes on through every operator that keeps it apart. A product that sums across it gets
// an all-reduce; anything else that needs the whole gets an all-gather first. Every chip runs the
// whole of a loop or a branch, so all of them decide alike.
#include <algorithm>
#include <numeric>

#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/view_cuts.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// A smaller weight is not worth a collective.
constexpr std::int64_t kSmallestSplitWeight = 4096;

// One level of the Sharing. Nodes change in place, inputs before users, so a node's inputs have
// been split by the time that it comes, while its views of them still describe the whole.
class Partitioner {
 public:
  Partitioner(Module& module, int level)
      : graph_(module.graph),
        blocks_(module.blocks),
        level_(level),
        ways_(module.options.ways.at(level)),
        nodes_(graph_.needed_nodes()) {
    for (const Node* node : nodes_) {
      for (const Value& input : node->inputs) ++uses_[input.node];
    }
  }

  // The first input's first axis is the batch. A product's right operand is taken for a weight.
  void split_batch() {
    std::unordered_set<const Node*> weights;
    for (const Node* node : nodes_) {
      if (node->is<op::Contract>()) weights.insert(node->inputs[1].node);
    }
    std::optional<std::int64_t> batch;
    for (const Value& input : graph_.inputs()) {
      if (!input.node->is<op::Input>() || input.rank() == 0 || input.elements() == 0) continue;
      if (batch && (input.size(0) != batch || weights.contains(input.node))) continue;
      require(input.size(0) % ways_ == 0,
              "the batch of {}, the first axis of '{}', does not split over data={}; use --dim, or "
              "--parallel tensor={}",
              input.size(0), input.node->name(), ways_, ways_);
      batch = input.size(0);
      split_input(*input.node, input.elements() / ways_);
    }
    require(batch.has_value(), "no input has a batch to split over data={}", ways_);
  }

  void run() {
    for (Node* node : nodes_) {
      graph_.resume(node->origin, nullptr);
      if (node->region != nullptr ||
          node->is<op::Collective, op::Variable, op::Loop, op::If, op::Result>()) {
        for (Value& input : node->inputs) make_whole(input);
      } else if (node->is<op::Concat>()) {
        split_concat(*node);
      } else if (node->is<op::Gather>()) {
        split_gather(*node);
      } else {
        split_loops(*node);
      }
    }
  }

 private:
  std::int64_t block_of(const Node& node) const {
    const auto found = blocks_.find(&node);
    return found == blocks_.end() ? 0 : found->second[level_];
  }

  std::optional<Cut> cut_in(const Value& value) const {
    return block_of(*value.node) == 0 ? std::nullopt
                                      : cut_of(value.view, block_of(*value.node), ways_);
  }

  void split_input(Node& input, std::int64_t block) const {
    blocks_[&input][level_] = block;
    input.space = {input.elements() / ways_};
  }

  // An input for a constant, which the host deals out to the chips.
  Node& add_input(const Tensor& tensor, const std::string& name, std::int64_t block) {
    Node& node = *graph_.add_input({name, tensor.bytes, true}, tensor.type, tensor.shape).node;
    split_input(node, block);
    return node;
  }

  void make_whole(Value& value) {
    Node& shared = *value.node;
    const std::int64_t block = block_of(shared);
    if (block == 0) return;
    Node*& whole = wholes_[&shared];
    if (whole == nullptr) {
      const Shape by_rank = {ways_, shared.elements() / block, block};
      whole = &graph_.add({op::Collective{CollectiveKind::kAllGather, level_},
                           shared.type,
                           by_rank,
                           {flat(shared)}});
      if (by_rank[1] > 1)
        whole = materialise(transpose({whole, View::dense(by_rank)}, {1, 0, 2})).node;
    }
    value.node = whole;
  }

  // Leaves `value` as this rank's positions.
  void take_share(Value& value, const Cut& cut) {
    if (cut_in(value) != cut) make_whole(value);
    Node& node = *value.node;
    const std::int64_t block = cut.run * value.view.strides[cut.dim];
    if (block_of(node) == 0 && is_lone_input(node) && block > 0 &&
        node.elements() % (block * ways_) == 0 && cut_of(value.view, block, ways_) == cut)
      split_input(node, block);
    Shape shape = value.shape();
    shape[cut.dim] /= ways_;
    if (block_of(node) > 0) {
      value.view = local_view(value.view, cut, block_of(node), ways_);
    } else if (!value.view.varies(cut.dim)) {
      value.view = value.view.sliced(cut.dim, 0, shape[cut.dim]);
    } else {
      const Value compact = {&node, value.view.compact()};
      value = broadcast_to(
          node.is<op::Constant>() ? loaded_share(compact, cut) : picked_share(compact, cut), shape);
    }
  }

  bool is_lone_input(const Node& node) { return node.is<op::Input>() && uses_[&node] == 1; }

  Value loaded_share(const Value& constant, const Cut& cut) {
    const Axes order = constant.view.memory_order();
    const Value source = transpose(constant, order);
    const View view = View::dense(source.shape()).permuted(inverse(order));
    const std::int64_t block = cut.run * view.strides[cut.dim];
    return {&add_input({source.type(), source.shape(), contents_of(source).read(source.type())},
                       constant.node->name(), block),
            local_view(view, cut, block, ways_)};
  }

  Value picked_share(const Value& whole, const Cut& cut) {
    if (rank_ == nullptr) {
      Shape ranks(ways_);
      std::iota(ranks.begin(), ranks.end(), 0);
      rank_ = &add_input(make_tensor(ranks, {ways_}), "rank", 1);
    }
    const std::int64_t size = whole.size(cut.dim) / ways_;
    return regroup(gather(regroup(whole, cut.dim, 1, {size / cut.run, ways_, cut.run}),
                          flat(*rank_), cut.dim + 1),
                   cut.dim, 3, {size});
  }

  // The outermost axis that only a large weight has.
  std::optional<Cut> weight_cut(const Node& node) {
    for (std::size_t i = 2; level_ == 1 && node.is<op::Contract>() && i-- > 0;) {
      const Value& weight = node.inputs[i];
      const bool is_weight =
          weight.node->is<op::Constant>() || (i == 1 && is_lone_input(*weight.node));
      if (!is_weight || element_count(weight.view.compact().shape) < kSmallestSplitWeight) continue;
      for (int dim = 0; dim < weight.rank(); ++dim) {
        if (!node.along()[dim] && weight.view.varies(dim) && !node.inputs[1 - i].view.varies(dim) &&
            node.space[dim] % ways_ == 0)
          return Cut{dim, node.space[dim] / ways_};
      }
    }
    return std::nullopt;
  }

  void shrink(Node& node, const Cut& cut) const {
    blocks_[&node][level_] = cut.run * node.layout().strides[cut.dim];
    node.space[cut.dim] /= ways_;
  }

  void split_loops(Node& node) {
    std::optional<Cut> cut;
    for (const Value& input : node.inputs) {
      if (!cut) cut = cut_in(input);
      if (cut && node.along()[cut->dim] && !node.is<op::Contract>()) cut.reset();
    }
    if (!cut) cut = weight_cut(node);
    for (Value& input : node.inputs) cut ? take_share(input, *cut) : make_whole(input);
    if (!cut) return;
    shrink(node, *cut);
    if (!node.along()[cut->dim]) return;
    Node& partial = graph_.add_copy(node, node.inputs);
    partial.storage.is_precise = node.storage.is_precise = true;
    node.operation = op::Collective{CollectiveKind::kAllReduce, level_};
    node.space = {partial.elements()};
    node.inputs = {flat(partial)};
  }

  void split_gather(Node& node) {
    Value& data = node.inputs[0];
    Value& indices = node.inputs[1];
    op::Gather& indexing = *node.as<op::Gather>();
    const int dim = indexing.dim;
    if (const std::optional<Cut> cut = cut_in(indices)) {
      take_share(indices, *cut);
      make_whole(data);
      take_share(data, {dim, cut->run});
      return shrink(node, {dim, cut->run});
    }
    make_whole(indices);
    Value table = data;
    table.view.shape[dim] = indexing.limit;
    table.view.strides[dim] = indexing.stride;
    const std::optional<Cut> cut = cut_in(table);
    if (!cut || cut->dim == dim) return make_whole(data);
    take_share(table, *cut);
    data.view = table.view;
    data.view.shape[dim] = node.space[dim];
    indexing.stride = std::exchange(data.view.strides[dim], 0);
    shrink(node, *cut);
  }

  void split_concat(Node& node) {
    std::vector<View>& placements = node.as<op::Concat>()->placements;
    std::int64_t block = 0;
    for (std::size_t i = 0; block <= 0 && i < node.inputs.size(); ++i) {
      if (const std::optional<Cut> cut = cut_in(node.inputs[i]))
        block = cut->run * placements[i].strides[cut->dim];
    }
    const auto follows = [&](const View& view) { return block > 0 && cut_of(view, block, ways_); };
    if (!follows(node.layout()) || !std::ranges::all_of(placements, follows)) {
      for (Value& input : node.inputs) make_whole(input);
      return;
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Cut cut = cut_of(placements[i], block, ways_).value();
      take_share(node.inputs[i], cut);
      placements[i] = local_view(placements[i], cut, block, ways_);
    }
    shrink(node, cut_of(node.layout(), block, ways_).value());
  }

  Graph& graph_;
  std::unordered_map<const Node*, Sharing::Blocks>& blocks_;
  int level_;
  std::int64_t ways_;
  std::vector<Node*> nodes_;
  std::unordered_map<const Node*, int> uses_;
  std::unordered_map<const Node*, Node*> wholes_;
  Node* rank_ = nullptr;
};

}  // namespace

void partition(Module& module) {
  for (const int level : {0, 1}) {
    if (module.options.ways.at(level) == 1) continue;
    Partitioner partitioner(module, level);
    if (level == 0) partitioner.split_batch();
    partitioner.run();
    evaluate_constants(module);
  }
}

}  // namespace tvp
