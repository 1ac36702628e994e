#include "compiler/passes/fusion.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/passes/kernel_builder.h"
#include "compiler/passes/long_rows.h"
#include "compiler/passes/vector_code.h"

namespace tvp {
namespace {

// The later a collective ends, the more of it is hidden.
bool waits_for_user(const Node& node) {
  return node.goes_with_user || is_collective(node.primitive);
}

// A term of a reduction, such as a square, whose operands are all stored anyway. Made beside their
// product, it would have to be stored too.
bool is_spare_term(const Node& term, const UseCounts& uses) {
  const auto is_stored = [&](const Value& input) {
    return input.node->inputs.empty() ||
           uses.at(input.node) > std::ranges::count(term.inputs, input.node, &Value::node);
  };
  return term.primitive == Primitive::kMap && uses.at(&term) == 1 &&
         std::ranges::all_of(term.inputs, is_stored);
}

// The result of `product`, if only `rows` reads it and that reduces rows.
Node* passed_to_rows(const LoopNest& product, const LoopNest& rows, const UseCounts& uses) {
  if (product.anchor() != Primitive::kContract || rows.anchor() > Primitive::kScan ||
      !rows.has_rows())
    return nullptr;
  Node* result = product.steps.back().node;
  std::ptrdiff_t inside = 0;
  for (const Step& step : rows.steps)
    inside += std::ranges::count(step.inputs, result, &Value::node);
  return inside == uses.at(result) ? result : nullptr;
}

class Fuser {
 public:
  Fuser(const UseCounts& uses, Precision precision, std::int64_t row_bytes)
      : uses_(uses), precision_(precision), row_bytes_(row_bytes) {}

  void add(const LoopNest& next) {
    const Step& step = next.steps[0];
    const auto reader = last_reader_.find(step.node->overwrites);
    const int latest = std::max(latest_of(nest_of_, step.inputs),
                                reader == last_reader_.end() ? -1 : reader->second);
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
    note_readers(step.inputs, chosen);
  }

  void add_node(Node& node) {
    if (nest_of_.contains(&node)) return;
    for (const Value& input : node.inputs) {
      if (waits_for_user(*input.node)) add_node(*input.node);
    }
    if (backward_from_ < 0 && node.graph->origin(node.origin).is_backward)
      backward_from_ = static_cast<int>(nests_.size());
    if (node.primitive == Primitive::kLookup) {
      add_lookup(node);
    } else if (node.part == AttentionPart::kLogSum) {
      nest_of_[&node] = latest_of(nest_of_, node.inputs);
    } else if (node.primitive >= Primitive::kAttention) {
      add_alone(node);
    } else {
      for (const LoopNest& nest : nests_of(node)) add(nest);
    }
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

  void note_readers(const std::vector<Value>& inputs, int nest) {
    for (const Value& input : inputs)
      last_reader_[input.node] = std::max(last_reader_[input.node], nest);
  }

  // What uses its result must come in a later nest than what makes its operands.
  void add_lookup(const Node& node) {
    lookup_after_[&node] =
        std::max(latest_of(nest_of_, node.inputs), latest_of(lookup_after_, node.inputs));
  }

  void add_alone(Node& node) {
    note_readers(node.inputs, nest_of_[&node] = static_cast<int>(nests_.size()));
    nests_.push_back({node.space, node.along, {{&node, {}, {}}}});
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
    if (index < backward_from_ || nests_[index].anchor() >= Primitive::kAttention) return false;
    if (next.steps[0].node->goes_with_user && nests_[index].anchor() == Primitive::kContract)
      return false;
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
  Positions last_reader_;
  int backward_from_ = -1;
};

}  // namespace

KernelList fuse(const Graph& graph, Precision precision, std::int64_t row_bytes,
                std::int64_t longest_product_row) {
  const std::vector<Node*> nodes = graph.needed_nodes();
  UseCounts uses;
  for (const Output& output : graph.outputs()) ++uses[output.value.node];
  for (const Node* node : nodes) {
    for (const Value& input : node->inputs) ++uses[input.node];
  }

  for (const Node* node : nodes) {
    if (node->primitive == Primitive::kReduce && is_spare_term(*node->inputs[0].node, uses))
      node->inputs[0].node->goes_with_user = true;
  }

  Fuser fuser(uses, precision, row_bytes);
  std::unordered_map<const Node*, Node*> log_sums;
  for (Node* node : nodes) {
    if (node->part == AttentionPart::kLogSum) log_sums[node->inputs[0].node] = node;
    if (!node->inputs.empty() && !waits_for_user(*node)) fuser.add_node(*node);
  }
  for (Node* node : nodes) {
    if (is_collective(node->primitive)) fuser.add_node(*node);
  }

  KernelBuilder builder(graph, precision);
  const LoopNest* previous = nullptr;
  for (const LoopNest& nest : fuser.nests()) {
    Node& first = *nest.steps[0].node;
    if (is_collective(first.primitive)) {
      builder.add_collective(first);
    } else if (first.primitive == Primitive::kAttention) {
      builder.add_attention(first, log_sums[&first]);
    } else {
      builder.add(nest, vector_code_of(nest, uses, precision));
    }
    if (Node* passed = previous == nullptr ? nullptr : passed_to_rows(*previous, nest, uses))
      builder.fuse_last_rows(*passed, longest_product_row);
    previous = &nest;
  }
  for (Node* node : nodes) {
    if (node->primitive == Primitive::kLookup) builder.add_lookup(*node);
  }
  return builder.finish();
}

}  // namespace tvp
