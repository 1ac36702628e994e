#include "software/compiler/fusion.h"

#include <algorithm>
#include <unordered_map>

#include "software/compiler/kernel_builder.h"
#include "software/compiler/long_rows.h"
#include "software/compiler/vector_code.h"

namespace tvp {
namespace {

class Fuser {
 public:
  Fuser(const UseCounts& uses, Precision precision, std::int64_t row_bytes)
      : uses_(uses), precision_(precision), row_bytes_(row_bytes) {}

  void add(const LoopNest& next) {
    const Step& step = next.steps[0];
    const int latest = latest_of(nest_of_, step.inputs);
    const int lookups_start = latest_of(lookup_after_, step.inputs);
    const int last = static_cast<int>(nests_.size()) - 1;
    int chosen = latest;
    if (latest <= lookups_start || !try_join(latest, next)) {
      chosen = last;
      if (last == latest || last <= lookups_start || !shares_input(nests_[last], step) ||
          !try_join(last, next)) {
        nests_.push_back(next);
        chosen = last + 1;
      }
    }
    int& recorded = nest_of_[step.node];  // of a concat, its latest piece
    recorded = std::max(recorded, chosen);
  }

  void add_node(Node& node) {
    for (const Value& input : node.inputs) {
      if (input.node->is_recomputed && !nest_of_.contains(input.node)) add_node(*input.node);
    }
    for (const LoopNest& nest : nests_of(node)) add(nest);
  }

  void add_collective(Node& node) {
    nest_of_[&node] = static_cast<int>(nests_.size());
    nests_.push_back({node.space, node.along, {{&node, {}, {}}}});
  }

  // What uses its result must come in a later nest than what makes its operands.
  void add_lookup(const Node& node) {
    lookup_after_[&node] =
        std::max(latest_of(nest_of_, node.inputs), latest_of(lookup_after_, node.inputs));
  }

  const std::vector<LoopNest>& nests() const { return nests_; }

 private:
  using Positions = std::unordered_map<const Node*, int>;

  static int latest_of(const Positions& positions, const std::vector<Value>& inputs) {
    int latest = -1;
    for (const Value& input : inputs) {
      const auto found = positions.find(input.node);
      if (found != positions.end()) latest = std::max(latest, found->second);
    }
    return latest;
  }

  static bool shares_input(const LoopNest& nest, const Step& step) {
    for (const Value& input : step.inputs) {
      for (const Step& other : nest.steps) {
        if (!input.node->is_static && other.primitive() != Primitive::kContract &&
            std::ranges::count(other.inputs, input.node, &Value::node) > 0) {
          return true;
        }
      }
    }
    return false;
  }

  bool try_join(int index, const LoopNest& next) {
    if (is_collective(nests_[index].anchor())) return false;
    const auto has_ended = [&](const Step& step) {
      return step.node->ends_pass && element_count(next.space) > step.node->elements();
    };
    if (std::ranges::any_of(nests_[index].steps, has_ended)) return false;
    std::optional<LoopNest> result = fused(nests_[index], next);
    if (!result || !fits(*result)) return false;
    nests_[index] = std::move(*result);
    return true;
  }

  bool fits(const LoopNest& nest) const {
    const VectorCode code = vector_code_of(nest, uses_, precision_);
    std::int64_t operands = 0;
    std::int64_t bytes = 0;
    for (const VectorCode::Operand& operand : code.operands) {
      if (feeds_mxu(operand.use)) continue;
      ++operands;
      bytes += size_of(operand.type) * row_span(operand.value.view, nest.along);
    }
    const bool has_vpu_rows = nest.has_rows() && nest.anchor() != Primitive::kContract;
    const bool rows_fit =
        bytes <= row_bytes_ && std::ranges::count(nest.along, true) < isa::kMaxRank;
    return operands <= isa::kMaxVectorOperands &&
           code.program.size() <= isa::kMaxVectorInstructions && (!has_vpu_rows || rows_fit);
  }

  const UseCounts& uses_;
  Precision precision_;
  std::int64_t row_bytes_;
  std::vector<LoopNest> nests_;
  Positions nest_of_;
  Positions lookup_after_;
};

}  // namespace

KernelList fuse(const Graph& graph, Precision precision, std::int64_t row_bytes) {
  const std::vector<Node*> nodes = graph.needed_nodes();
  UseCounts uses;
  for (const Output& output : graph.outputs()) ++uses[output.value.node];
  for (const Node* node : nodes) {
    for (const Value& input : node->inputs) ++uses[input.node];
  }

  Fuser fuser(uses, precision, row_bytes);
  for (Node* node : nodes) {
    if (node->primitive == Primitive::kLookup) {
      fuser.add_lookup(*node);
    } else if (is_collective(node->primitive)) {
      fuser.add_collective(*node);
    } else if (!node->inputs.empty() && !node->is_recomputed) {
      fuser.add_node(*node);
    }
  }

  KernelBuilder builder(graph, precision);
  for (const LoopNest& nest : fuser.nests()) {
    is_collective(nest.anchor()) ? builder.add_collective(*nest.steps[0].node)
                                 : builder.add(nest, vector_code_of(nest, uses, precision));
  }
  for (Node* node : nodes) {
    if (node->primitive == Primitive::kLookup) builder.add_lookup(*node);
  }
  return builder.finish();
}

}  // namespace tvp
