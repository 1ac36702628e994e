#include "compiler/passes/partition/seeds.h"

#include "compiler/ir/scalar/verify_error.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// A smaller weight is not worth a collective.
constexpr std::int64_t kSmallestSplitWeight = 4096;

// The first input's first axis is the batch. A product's right operand is taken for a weight.
void split_batch(Shares& shares) {
  const std::int64_t ways = shares.ways();
  std::unordered_set<const Node*> weights;
  for (const Node* node : shares.nodes()) {
    if (node->is<op::Contract>()) weights.insert(node->inputs[1].node);
  }
  std::optional<std::int64_t> batch;
  for (const Value& input : shares.graph().inputs()) {
    if (!input.node->is<op::Input>() || input.rank() == 0 || input.elements() == 0) continue;
    if (batch && (input.size(0) != batch || weights.contains(input.node))) continue;
    require(input.size(0) % ways == 0,
            "the batch of {}, the first axis of '{}', does not split over data={}; use --dim, or "
            "--parallel tensor={}",
            input.size(0), input.node->name(), ways, ways);
    batch = input.size(0);
    shares.split_input(*input.node, input.elements() / ways);
  }
  require(batch.has_value(), "no input has a batch to split over data={}", ways);
}

}  // namespace

void split_inputs(const Module& module, Shares& shares) {
  const Shardings& given = module.options.shardings;
  if (given.empty() && shares.level() == 0) return split_batch(shares);
  for (const Value& input : module.graph.inputs()) {
    const auto found = given.find(input.node);
    const std::int64_t block = found == given.end() ? 0 : found->second.at(shares.level());
    if (block == 0) continue;
    verify_that(input.node->elements() % (block * shares.ways()) == 0,
                "'{}' does not divide into blocks of {} for {} ranks", input.node->name(), block,
                shares.ways());
    shares.split_input(*input.node, block);
  }
}

std::optional<Cut> weight_cut(const Node& node, const Shares& shares) {
  if (shares.level() != 1 || !shares.options().shardings.empty() || !node.is<op::Contract>())
    return std::nullopt;
  for (const std::size_t i : {1, 0}) {
    const Value& weight = node.inputs[i];
    const bool is_weight =
        weight.node->is<op::Constant>() || (i == 1 && shares.is_lone_input(*weight.node));
    if (!is_weight || element_count(weight.view.compact().shape) < kSmallestSplitWeight) continue;
    for (int dim = 0; dim < weight.rank(); ++dim) {
      if (!node.along()[dim] && weight.view.varies(dim) && !node.inputs[1 - i].view.varies(dim) &&
          node.space[dim] % shares.ways() == 0)
        return Cut{dim, node.space[dim] / shares.ways()};
    }
  }
  return std::nullopt;
}

}  // namespace tvp
