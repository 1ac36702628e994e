#include "compiler/passes/fusion/lower_to_kernels.h"

#include "compiler/ir/tensor/attention.h"
#include "compiler/ir/tensor/evaluate.h"
#include "compiler/passes/fusion/array_table.h"
#include "compiler/passes/fusion/claimed_kernel.h"
#include "compiler/passes/fusion/fuser.h"
#include "compiler/passes/fusion/nest_kernel.h"
#include "compiler/passes/fusion/product_rows.h"
#include "compiler/passes/fusion/side_values_first.h"
#include "support/match.h"

namespace tvp {
namespace {

// The result of `product`, if `rows` reads it and reduces rows.
struct PassedToRows {
  const Node* result;
  bool has_other_readers;
};
std::optional<PassedToRows> passed_to_rows(const LoopNest& product, const LoopNest& rows,
                                           const UseCounts& uses) {
  if (!product.anchor().is<op::Contract>() || rows.anchor().is<op::Contract>() || !rows.has_rows())
    return std::nullopt;
  const Node* result = product.steps.back().node;
  std::ptrdiff_t inside = 0;
  for (const Step& step : rows.steps)
    inside += std::ranges::count(step.inputs, result, &Value::node);
  if (inside == 0 || result->is<op::Update, op::Scatter>()) return std::nullopt;
  return PassedToRows{result, inside < uses.at(result)};
}

class KernelLowering {
 public:
  explicit KernelLowering(const Module& module)
      : module_(module),
        nodes_(module.graph.needed_nodes()),
        fusion_(fuse(module, with_side_values_first(module.graph, nodes_))),
        arrays_(program_.arrays, module.storage) {}

  LoweredGraph run() {
    const Graph& graph = module_.graph;
    std::unordered_map<const Node*, int> array_of;
    for (const Value& input : graph.inputs()) {
      if (input.node->is<op::Input>()) array_of[input.node] = arrays_.of(*input.node);
    }
    for (Node* node : nodes_) {
      if (node->is<op::Lookup>()) unplaced_lookups_.emplace(arrays_.of(*node), node);
      if (node->is<op::Attention>() && node->as<op::Attention>()->part == AttentionPart::kLogSum)
        log_sums_[node->inputs[0].node] = node;
      if (node->is_further_result()) further_results_[node->inputs[0].node].push_back(node);
    }
    for (const FusedGroup& group : fusion_.groups) {
      match(group, [&](const auto& one) { add(one); });
      previous_nest_ = std::get_if<LoopNest>(&group);
    }
    top_level_end_ = std::ssize(program_.kernels);
    while (!unplaced_lookups_.empty()) place_lookup(unplaced_lookups_.begin()->first);
    for (const Node* result : graph.result_nodes())
      program_.arrays[array_of[result] = arrays_.of(*result)].is_output = true;
    program_.origins = graph.origins();
    program_.arguments = graph.arguments();
    program_.partition = graph.partition_if_used();
    program_.groupings = graph.groupings();
    program_.scalar_count = graph.scalar_count();
    return {std::move(program_), std::move(array_of)};
  }

 private:
  void add(const LoopNest& nest) {
    Kernel kernel = nest_kernel(nest, lane_code_of(nest, fusion_.uses, module_.storage), arrays_,
                                module_.options.precision);
    const std::optional<PassedToRows> passed =
        previous_nest_ == nullptr ? std::nullopt
                                  : passed_to_rows(*previous_nest_, nest, fusion_.uses);
    std::optional<Kernel> both;
    if (passed)
      both = with_rows(program_.kernels.back(), kernel, arrays_.of(*passed->result),
                       passed->has_other_readers, module_.options);
    if (both) program_.kernels.pop_back();
    append_kernel(both ? std::move(*both) : std::move(kernel));
  }

  void add(const LoneNode& lone) {
    Node& node = *lone.node;
    if (const auto* collective = node.as<op::Collective>()) {
      return append_kernel({*collective,
                            {arrays_.operand(Use::kLoad, flat(*node.inputs[0].node)),
                             arrays_.operand(Use::kStore, flat(node))},
                            {node.origin}});
    }
    if (node.is<op::Claimed>())
      return append_kernel(claimed_kernel(node, further_results_[&node], arrays_));
    const op::Attention& attention = *node.as<op::Attention>();
    Kernel kernel = {
        kernel::Attention{node.inputs[0].shape(), mode_of(node, module_.options.precision),
                          attention.part, attention.window, is_masked(node), attention.is_causal,
                          attention.change},
        {},
        {node.origin}};
    for (const Value& input : node.inputs)
      kernel.operands.push_back(arrays_.operand(Use::kLoad, input));
    for (Node* result : {&node, log_sums_[&node]}) {
      for (const View& view : result != nullptr ? attention_results(*result) : std::vector<View>())
        kernel.operands.push_back(arrays_.operand(Use::kStore, {result, view}));
    }
    append_kernel(std::move(kernel));
  }

  void add(const RegionEdge& edge) {
    const Node& node = *edge.node;
    Kernel kernel = {kernel::End{}, {}, {node.origin}};
    const auto decide_by = [&](const Value& value) {
      kernel.operands.push_back(arrays_.operand(Use::kControl, value));
    };
    if (edge.kind == RegionEdge::Kind::kElse) {
      kernel.body = kernel::Else{};
    } else if (edge.kind == RegionEdge::Kind::kOpen && node.is<op::If>()) {
      kernel.body = kernel::If{};
      decide_by(node.inputs[0]);
    } else if (edge.kind == RegionEdge::Kind::kOpen) {
      const op::Loop& loop = *node.as<op::Loop>();
      std::optional<std::int64_t> count;
      if (node.inputs[0].is_static()) count = evaluate_shape_operand(node.inputs[0]).integers()[0];
      kernel.body = kernel::Loop{loop.iteration, count, loop.has_condition};
      if (!count) decide_by(node.inputs[0]);
      if (loop.has_condition) decide_by(node.inputs[1]);
    }
    append_kernel(std::move(kernel));
  }

  void append_kernel(Kernel kernel) {
    if (depth_ == 0) top_level_end_ = std::ssize(program_.kernels);
    for (const KernelOperand& operand : kernel.operands) place_lookup(operand.array);
    depth_ += kernel.opens_region() ? 1 : kernel.is<kernel::End>() ? -1 : 0;
    program_.kernels.push_back(std::move(kernel));
  }

  // Adds the lookup that writes this array, if there is one. It goes in front of any open region.
  void place_lookup(int array) {
    const auto entry = unplaced_lookups_.extract(array);
    if (entry.empty()) return;
    Node& node = *entry.mapped();
    const auto& [takes_mean, origins] = *node.as<op::Lookup>();
    Kernel kernel = {kernel::Lookup{takes_mean}, {}, origins};
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      kernel.operands.push_back(
          arrays_.operand(i == 1 ? Use::kIndices : Use::kLoad, node.inputs[i]));
      place_lookup(kernel.operands.back().array);
    }
    kernel.operands.push_back(arrays_.operand(Use::kStore, {&node, node.layout()}));
    program_.kernels.insert(program_.kernels.begin() + top_level_end_++, std::move(kernel));
  }

  const Module& module_;
  std::vector<Node*> nodes_;
  Fusion fusion_;
  KernelProgram program_;
  ArrayTable arrays_;
  std::map<int, Node*> unplaced_lookups_;  // by the array of their result
  std::unordered_map<const Node*, Node*> log_sums_;
  std::unordered_map<const Node*, std::vector<Node*>> further_results_;  // by a unit's first
  const LoopNest* previous_nest_ = nullptr;
  int depth_ = 0;                     // of the regions that are open
  std::ptrdiff_t top_level_end_ = 0;  // where the next lookup goes
};

}  // namespace

LoweredGraph lower_to_kernels(const Module& module) { return KernelLowering(module).run(); }

}  // namespace tvp
