#include "compiler/passes/attention/softmax_match.h"

#include "compiler/ir/tensor/composed_view.h"
#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

using Found = std::optional<Value>;
using enum VectorOp;

constexpr std::size_t kMostNodesInside = 128;

bool is_same_value(const Found& a, const Found& b) {
  return a && b && a->node == b->node && a->view == b->view;
}

Found without_casts(Found value) {
  while (value && value->node->is_map(kCast) && is_float(value->node->inputs[0].type()) &&
         size_of(value->type()) >= 2 && value->type() != ElementType::kF64)
    value = operand_of(*value, 0);
  return value;
}

// Input `i` of a map by `op`, past any casts.
Found input_of(const Found& value, VectorOp op, std::size_t i) {
  return value && value->node->is_map(op) ? without_casts(operand_of(*value, i)) : std::nullopt;
}

std::optional<double> number_in(const Found& value) {
  return value && element_count(value->view.compact().shape) == 1 ? uniform_value(*value)
                                                                  : std::nullopt;
}

// What `value` reduces by `op` along the last dimension.
Found row_of(const Found& value, VectorOp op) {
  if (!value || !value->node->is_reduce(op)) return std::nullopt;
  return without_casts(operand_of(*value, 0, value->rank() - 1));
}

// Whether it is the row's largest value, or else the lowest finite number.
bool is_largest_of_row(const Found& shift, const Value& logits) {
  const Found largest = input_of(shift, kMax, 0);
  const std::optional<double> floor = number_in(input_of(shift, kMax, 1));
  return is_same_value(row_of(largest, kMax), logits) && floor &&
         *floor <= -largest_finite(largest.value().type());
}

// The terms and the divisor of `terms / sum` or of `terms * (1 / sum)`.
std::pair<Found, Found> fraction_of(const Found& weights) {
  if (weights && weights->node->is_map(kDiv))
    return {input_of(weights, kDiv, 0), input_of(weights, kDiv, 1)};
  for (const std::size_t side : {0, 1}) {
    const Found reciprocal = input_of(weights, kMul, side);
    if (number_in(input_of(reciprocal, kDiv, 0)) == 1)
      return {input_of(weights, kMul, 1 - side), input_of(reciprocal, kDiv, 1)};
  }
  return {};
}

// The one product that the maps of `logits` start from, at their own size.
void find_scores(const Value& logits, std::vector<Value>& found, std::size_t& visits) {
  if (logits.node->is<op::Contract>()) found.push_back(logits);
  for (std::size_t i = 0; logits.node->is<op::Map>() && i < logits.node->inputs.size(); ++i) {
    const Found input = operand_of(logits, i);
    if (input && input->view.compact().shape == logits.view.compact().shape &&
        ++visits < kMostNodesInside)
      find_scores(*input, found, visits);
  }
}

// Empty if anything but `product` has a use for one of them.
std::unordered_set<const Node*> nodes_after(const Node& scores, const Node& product,
                                            const Users& users) {
  std::unordered_set<const Node*> inside = {&scores};
  for (std::vector<const Node*> open = {&scores}; !open.empty();) {
    const Node* node = open.back();
    open.pop_back();
    if (users.is_result(*node) || node->region != product.region ||
        inside.size() > kMostNodesInside)
      return {};
    for (const Node* user : users.of(*node)) {
      if (user == &product) continue;
      if (!user->is<op::Map, op::Reduce>()) return {};
      if (inside.insert(user).second) open.push_back(user);
    }
  }
  return inside;
}

std::optional<SpeltAttention> match_with(const Node& product, const Value& weights,
                                         const Value& values, const Users& users) {
  const int keys = weights.rank() - 1;
  auto [terms, sum] = fraction_of(without_casts(weights));
  const bool gives_zeros = number_in(input_of(sum, kMax, 1)) == 1;
  if (gives_zeros) sum = input_of(sum, kMax, 0);
  Found logits = input_of(terms, kExp, 0);
  if (!logits || !is_same_value(row_of(sum, kAdd), terms)) return std::nullopt;
  // A softmax does not depend on what is subtracted from a whole row.
  Found shift = input_of(logits, kSub, 1);
  if (shift && !shift->view.varies(keys)) logits = input_of(logits, kSub, 0);
  // Only with the row's largest value as the shift is a sum under 1 that of a masked row.
  if (!logits || (gives_zeros && !is_largest_of_row(shift, *logits))) return std::nullopt;

  std::vector<Value> products;
  std::size_t visits = 0;
  find_scores(*logits, products, visits);
  for (const Value& scores : products) {
    SpeltAttention attention = {scores, *logits, values, gives_zeros,
                                nodes_after(*scores.node, product, users)};
    if (!attention.inside.empty() && !attention.inside.contains(values.node)) return attention;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Value> operand_of(const Value& value, std::size_t i, int along) {
  const Node& node = *value.node;
  View kept = node.inputs[i].view, row = kept;
  if (!kept.windows.empty() || !kept.limits.empty()) return std::nullopt;
  const std::vector<bool> is_along = node.along();
  for (int d = 0; d < kept.rank(); ++d) {
    View& without = is_along[d] ? kept : row;
    without = without.sliced(d, 0, 1);
  }
  std::optional<View> view = composed(value.view, kept);
  if (!view) return std::nullopt;
  if (along >= 0) {
    const std::optional<View> run = row.reshaped({element_count(row.shape)});
    if (!run || run->shape[0] != value.size(along) || value.view.varies(along)) return std::nullopt;
    view->strides[along] = run->strides[0];
  }
  return Value{node.inputs[i].node, *view};
}

std::optional<SpeltAttention> match_attention(const Node& product, const Users& users) {
  const auto is_plain = [](const Value& input) {
    return input.view.windows.empty() && input.view.limits.empty();
  };
  if (!product.is<op::Contract>() || product.as<op::Contract>()->summed != 1 ||
      !std::ranges::all_of(product.inputs, is_plain))
    return std::nullopt;
  for (const std::size_t side : {0, 1}) {
    if (auto found = match_with(product, product.inputs[side], product.inputs[1 - side], users))
      return found;
  }
  return std::nullopt;
}

}  // namespace tvp
