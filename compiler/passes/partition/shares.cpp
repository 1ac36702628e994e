#include "compiler/passes/partition/shares.h"

#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/partition/collectives.h"

namespace tvp {

Shares::Shares(Module& module, int level)
    : module_(module),
      level_(level),
      ways_(module.options.ways.at(level)),
      nodes_(module.graph.needed_nodes()) {
  uses_.reserve(nodes_.size());
  for (const Node* result : graph().result_nodes()) ++uses_[result];
  for (const Node* node : nodes_) {
    for (const Value& input : node->inputs) ++uses_[input.node];
  }
}

int Shares::uses(const Node& node) const {
  const auto found = uses_.find(&node);
  return found == uses_.end() ? 0 : found->second;
}

bool Shares::is_lone_input(const Node& node) const {
  return node.is<op::Input>() && !options().shardings.contains(&node) && uses(node) == 1;
}

std::int64_t Shares::block_of(const Node& node) const {
  const auto found = module_.blocks.find(&node);
  return found == module_.blocks.end() ? 0 : found->second.at(level_);
}

void Shares::set_block(const Node& node, std::int64_t block) {
  module_.blocks[&node].at(level_) = block;
}

std::optional<Cut> Shares::cut_in(const Value& value) const {
  const std::int64_t block = block_of(*value.node);
  if (block == 0) return std::nullopt;
  const std::optional<Cut> cut = cut_of(value.view, block, ways_);
  const bool holds =
      cut && (!value.view.is_run_time() ||
              holds_at_run_time(value.view, *cut, block, value.node->elements() * ways_));
  return holds ? cut : std::nullopt;
}

void Shares::split_input(Node& input, std::int64_t block) {
  set_block(input, block);
  input.space = {input.elements() / ways_};
}

void Shares::shrink(Node& node, const Cut& cut) {
  set_block(node, cut.run * node.layout().strides[cut.dim]);
  node.space[cut.dim] /= ways_;
}

void Shares::gather_for_one_use(Value& value) {
  Node& shared = *value.node;
  const std::int64_t block = block_of(shared);
  if (block == 0) return;
  value.node = &add_all_gather(shared, level_, ways_, block);
  shares_of_wholes_[{value.node, block}] = &shared;
}

void Shares::make_whole(Value& value) {
  if (block_of(*value.node) == 0) return;
  const bool is_backward = graph().origin(graph().current_origin()).is_backward;
  Node*& whole = wholes_[{value.node, is_backward && is_resident(*value.node)}];
  if (whole == nullptr) {
    gather_for_one_use(value);
    whole = value.node;
  }
  value.node = whole;
}

void Shares::make_inputs_whole(Node& node) {
  for (Value& input : node.inputs) make_whole(input);
}

void Shares::keep_whole(Value& value) {
  if (!is_resident(*value.node)) kept_whole_.insert(value.node);
  make_whole(value);
}

void Shares::use_kept_wholes(Node& node) {
  for (Value& input : node.inputs) {
    if (!node.is<op::Update>() && kept_whole_.contains(input.node)) make_whole(input);
  }
}

std::int64_t Shares::block_for(const Value& value, const Cut& cut) const {
  const std::int64_t block = cut.run * value.view.strides[cut.dim];
  const bool suits = block > 0 && !value.view.is_run_time() &&
                     value.node->elements() % (block * ways_) == 0 &&
                     cut_of(value.view, block, ways_) == cut;
  return suits ? block : 0;
}

void Shares::take_share(Value& value, const Cut& cut) {
  if (cut_in(value) != cut) make_whole(value);
  if (block_of(*value.node) == 0 && value.view.varies(cut.dim)) {
    const std::int64_t block = block_for(value, cut);
    if (block > 0 && is_lone_input(*value.node)) {
      split_input(*value.node, block);
    } else if (regroups_sums() && !value.node->is_static && can_compute_share(value, cut)) {
      value.node = &computed_share(*value.node, block);
    }
  }
  Shape shape = value.shape();
  shape[cut.dim] /= ways_;
  if (const std::int64_t block = block_of(*value.node); block > 0) {
    value.view = local_view(value.view, cut, block, ways_);
  } else if (!value.view.varies(cut.dim)) {
    value.view = value.view.sliced(cut.dim, 0, shape[cut.dim]);
  } else {
    const Value compact = {value.node, value.view.compact()};
    value = broadcast_to(
        compact.is_static() ? loaded_share(compact, cut) : picked_share(compact, cut), shape);
  }
}

// It becomes an input, which the host deals out to the chips.
Node& Shares::add_shared_constant(const Tensor& tensor, const std::string& name,
                                  std::int64_t block) {
  Node& node = *graph().add_input({name, tensor.bytes, true}, tensor.type, tensor.shape).node;
  split_input(node, block);
  return node;
}

Value Shares::loaded_share(const Value& constant, const Cut& cut) {
  const Axes order = constant.view.memory_order();
  const Value source = transpose(constant, order);
  const View view = View::dense(source.shape()).permuted(inverse(order));
  const std::int64_t block = cut.run * view.strides[cut.dim];
  Node*& share = shared_constants_[{source.node, source.view, block}];
  // At the first level each reader gets a copy of its own, which the second can split to suit it.
  if (share == nullptr || level_ == 0)
    share = &add_shared_constant(
        {source.type(), source.shape(), contents_of(source).read(source.type())},
        constant.node->name(), block);
  return {share, local_view(view, cut, block, ways_)};
}

Value Shares::rank_times(std::int64_t step, ElementType type) {
  Node*& node = rank_multiples_[{step, type}];
  if (node == nullptr) {
    Shape multiples;
    for (std::int64_t rank = 0; rank < ways_; ++rank) multiples.push_back(rank * step);
    node = &add_shared_constant(make_tensor(multiples, {ways_}).converted(type), "rank", 1);
  }
  return flat(*node);
}

Value Shares::picked_share(const Value& whole, const Cut& cut) {
  const Value rank = rank_times(1, ElementType::kI64);
  const std::int64_t size = whole.size(cut.dim) / ways_;
  return regroup(
      gather(regroup(whole, cut.dim, 1, {size / cut.run, ways_, cut.run}), rank, cut.dim + 1),
      cut.dim, 3, {size});
}

}  // namespace tvp
