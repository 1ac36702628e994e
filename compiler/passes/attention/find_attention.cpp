// Turns a product, a softmax and a second product into one Attention, whose scores never leave
// VMEM. With `compiler.find_attention` that is done wherever they are found, and otherwise only for
// an operator that says it is attention. The maps between the scores and the softmax, such as a
// scale, a cap, a bias or a mask, become its ScoreChange.
#include <map>

#include "compiler/ir/tensor/attention.h"
#include "compiler/ir/tensor/composed_view.h"
#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/attention/causal_mask.h"
#include "compiler/passes/attention/softmax_match.h"
#include "compiler/passes/passes.h"
#include "models/numerics/lanes.h"

namespace tvp {
namespace {

// What one command of the VPU can hold, beside the softmax itself.
constexpr std::size_t kMostSteps = 20, kMostOperands = 6;
constexpr std::int64_t kQueriesOfATile = 2048;  // at most

class ChangeWriter {
 public:
  // With `expands`, a mask that is made from vectors is made again on each tile, and never stored.
  ChangeWriter(const SpeltAttention& attention, bool expands)
      : attention_(attention), expands_(expands) {
    is_whole = add(attention.logits).has_value();
  }

  LaneProgram program;
  std::vector<Value> operands;
  bool is_whole;

 private:
  static bool is_expansion(const Node& node, std::size_t depth = 0) {
    return node.is<op::Map>() && depth < kMostSteps / 2 &&
           std::ranges::all_of(
               node.inputs,
               [&](const Value& input) {
                 return element_count(input.view.compact().shape) < node.elements() ||
                        is_expansion(*input.node, depth + 1);
               });
  }

  std::optional<Lane> add(const Value& value) {
    const auto key = std::pair(value.node, value.view);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    const std::optional<Lane> lane = write(value);
    if (!lane || program.size() > kMostSteps || operands.size() > kMostOperands)
      return std::nullopt;
    return known_[key] = *lane;
  }

  std::optional<Lane> write(const Value& value) {
    const Node& node = *value.node;
    const ElementType type = arithmetic_type(node.type);
    if (type == ElementType::kF64) return std::nullopt;
    if (&node == attention_.scores.node) {
      if (value.view != attention_.scores.view) return std::nullopt;
      return append(program, {.step = LaneStep::kLoad, .type = type});
    }
    if (node.is<op::Scalar>()) return std::nullopt;
    const Value distinct = {value.node, value.view.compact()};
    if (distinct.is_static() && distinct.elements() == 1) {
      std::int64_t bits = 0;
      load_lanes(type, evaluate_shape_operand(distinct).converted(type).bytes.data(), 0, &bits, 1);
      return append(program, {.step = LaneStep::kConstant, .type = type, .bits = bits});
    }
    const bool is_matrix = std::ranges::count(distinct.shape(), 1) + 1 < distinct.rank();
    if (attention_.inside.contains(&node) || (expands_ && is_matrix && is_expansion(node)))
      return write_map(value);
    operands.push_back(value);
    return append(
        program,
        {.step = LaneStep::kLoad, .type = type, .operand = static_cast<int>(operands.size())});
  }

  std::optional<Lane> write_map(const Value& value) {
    const Node& node = *value.node;
    if (!node.is<op::Map>() || node.is_map(VectorOp::kBitcast)) return std::nullopt;
    LaneInstruction map = {LaneStep::kMap, arithmetic_type(node.type), false, {}, node.vector_op()};
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const std::optional<Value> input = operand_of(value, i);
      const std::optional<Lane> lane = input ? add(*input) : std::nullopt;
      if (!lane) return std::nullopt;
      map.inputs.at(i) = *lane;
    }
    if (map.op != VectorOp::kCast) return append(program, map);
    // Scores stay in float32, as in a Pallas kernel, unless the program asks for a byte float.
    const bool rounds = attention_.inside.contains(&node)
                            ? is_byte_float(node.type)
                            : node.as<op::Map>()->rounds && node.type != node.inputs[0].type();
    if (rounds) map.type = node.type;
    return program[map.inputs[0]].type == map.type ? map.inputs[0] : append(program, map);
  }

  const SpeltAttention& attention_;
  bool expands_;
  std::map<std::pair<const Node*, View>, Lane> known_;
};

// Brings views over the second product's space, with one more dimension for the first product's
// sums, to kAttentionDims. `views` starts with q, k and v. Returns nullopt if they do not fit.
std::optional<Shape> arrange(const std::vector<View*>& views, const View& scores) {
  const View &q = *views[0], &k = *views[1], &v = *views[2];
  const int depth = q.rank() - 1, keys = depth - 1;
  std::vector<AttentionDim> classes;
  for (int d = 0; d < keys; ++d)
    classes.push_back(!scores.varies(d)            ? kValueDim
                      : k.varies(d) || v.varies(d) ? kHeadDim
                                                   : kQueryDim);
  for (int d = 0; d < keys; ++d) {
    if (classes[d] == kValueDim && q.shape[d] > 1 && !v.varies(d)) return std::nullopt;
  }
  if (q.varies(keys) || !k.varies(keys) || !v.varies(keys) || !q.varies(depth) || !k.varies(depth))
    return std::nullopt;
  classes.insert(classes.end(), {kKeyDim, kSizeDim});

  Axes order = all_axes(q.rank());
  std::ranges::stable_sort(order, {}, [&](int d) { return classes[d]; });
  for (View* view : views) *view = view->permuted(order);
  // The two innermost of a class stay apart: heads that share their keys are no further queries.
  Shape space(kAttentionDims.size(), 1);
  std::vector<int> places;
  for (const int d : order) places.push_back(classes[d]);
  for (const int inner : {kHeadDim, kQueryDim}) {
    bool has_innermost = false;
    for (int d = depth; d >= 0; --d) {
      if (places[d] == inner && q.shape[d] > 1 && std::exchange(has_innermost, true)) --places[d];
    }
  }
  for (int d = 0; d <= depth; ++d) space[places[d]] *= q.shape[d];
  for (View* view : views) {
    const std::optional<View> merged = view->reshaped(space);
    if (!merged) return std::nullopt;
    *view = *merged;
  }
  return space[kValueDim] > 1 ? std::optional(space) : std::nullopt;
}

// Keys or values that are a copy for each head of a group are read from their source instead. That
// splits the heads' dimension in all of `views`.
void read_through_repeats(Value& x, const std::vector<View*>& views) {
  const Node& copy = *x.node;
  if (!copy.is_map(VectorOp::kCast)) return;
  const Value& source = copy.inputs[0];
  if (source.type() != copy.type || source.view.compact().shape == source.shape() ||
      &owner_of(*source.node) != source.node || source.node->is<op::Variable, op::Scalar>())
    return;
  const std::vector<Shape> pieces = pieces_for_composing(x.view, source.view);
  if (pieces.back().size() > 1 || pieces[pieces.size() - 2].size() > 1) return;
  Shape space;
  for (const Shape& sizes : pieces) space = joined(space, sizes);
  const std::optional<View> view = composed(x.view.reshaped(space).value(), source.view);
  if (!view || !view->varies(view->rank() - 2)) return;
  for (View* other : views) *other = other->reshaped(space).value();
  x = {source.node, *view};
}

bool takes_plain_floats(const Node& product) {
  return !product.is_static && std::ranges::all_of(product.inputs, [](const Value& input) {
    return input.type() == ElementType::kF32 || is_16_bit_float(input.type());
  });
}

// The MXU rounds keys and values to bf16 anyway. If tiles of queries read them again and again, it
// pays to do that first.
void narrow_first(Value& x) {
  if (x.type() != ElementType::kF32) return;
  const Value copy = materialise({x.node, x.view.compact()});
  copy.node->storage.type = ElementType::kBf16;
  x = broadcast_to(copy, x.shape());
}

void replace(Node& product, const SpeltAttention& found, const PassOptions& options) {
  const Node& first = *found.scores.node;
  if (!takes_plain_floats(first) || !takes_plain_floats(product)) return;
  std::optional<ChangeWriter> change(std::in_place, found, true);
  if (!change->is_whole) change.emplace(found, false);
  if (!change->is_whole) return;

  const int rank = found.scores.rank();
  const Shape with_depth = joined(product.space, {element_count(first.space) / first.elements()});
  const auto widened = [&](const Value& value) {
    return Value{value.node, value.view.spread(with_depth, all_axes(rank))};
  };
  Value scores = widened(found.scores);
  std::optional<Value> q = operand_of(scores, 0, rank), k = operand_of(scores, 1, rank);
  if (!q || !k) return;
  if (q->view.varies(rank - 1)) std::swap(q, k);
  std::vector<Value> inputs = {*q, *k, widened(found.values)};
  for (const Value& operand : change->operands) inputs.push_back(widened(operand));
  View result = product.layout().spread(with_depth, all_axes(rank));
  std::vector<View*> views;
  for (Value& input : inputs) views.push_back(&input.view);
  views.push_back(&result);
  for (const std::size_t i : {1, 2}) read_through_repeats(inputs[i], joined(views, {&scores.view}));
  const std::optional<Shape> space = arrange(views, scores.view);
  // A tile has at least a few whole queries, keys and values.
  if (!space || 256 * ((*space)[kSizeDim] + (*space)[kValueDim]) > options.row_bytes ||
      (*space)[kValueDim] > 64 * options.longest_product_row)
    return;

  const auto shared = std::make_shared<ScoreChange>(std::move(change->program), found.gives_zeros);
  const std::vector<Value> operands = part(inputs, 3, static_cast<int>(inputs.size()));
  for (const Value& operand : operands) kept_wide(operand);
  const bool is_exact = first.as<op::Contract>()->is_exact || product.as<op::Contract>()->is_exact;
  const bool rereads = (*space)[kGroupDim] * (*space)[kQueryDim] > kQueriesOfATile;
  if (rereads && !is_exact && options.precision != Precision::kFp32) {
    product.graph->resume_at(product);
    narrow_first(inputs[1]);
    narrow_first(inputs[2]);
  }
  product.space = {product.elements()};
  product.operation = op::Attention{.is_causal = masks_later_keys(*shared, operands, *space),
                                    .change = shared,
                                    .result = result,
                                    .is_exact = is_exact};
  product.inputs = std::move(inputs);
}

}  // namespace

void find_attention(Module& module) {
  const PassOptions& options = module.options;
  if (!options.tiles_attention) return;
  const std::vector<Node*> nodes = module.graph.needed_nodes();
  const Users users(module.graph, nodes);
  for (Node* node : nodes) {
    if (!options.finds_attention && !module.graph.has_hint(*node, Hint::kEndsAttention)) continue;
    if (const std::optional<SpeltAttention> found = match_attention(*node, users))
      replace(*node, *found, options);
  }
}

}  // namespace tvp
