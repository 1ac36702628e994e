#include "compiler/ir/tensor/verify.h"

#include <algorithm>
#include <unordered_set>

#include "support/match.h"

namespace tvp {
namespace {

bool encloses(const Region* outer, const Region* inner) {
  while (inner != outer && inner != nullptr) inner = inner->parent;
  return inner == outer;
}

// The fewest and the most.
std::pair<std::size_t, std::size_t> input_counts(const Node& node) {
  using Counts = std::pair<std::size_t, std::size_t>;
  if (node.is<op::Input, op::Constant, op::Scalar>()) return {0, 0};
  if (node.is<op::Reduce, op::Scan, op::Collective>()) return {1, 1};
  return match(
      node.operation,
      [](const op::Map& map) -> Counts { return {info(map.op).arity, info(map.op).arity}; },
      [](const op::Concat& concat) -> Counts {
        return {concat.placements.size(), concat.placements.size()};
      },
      [](const op::Sort& sort) -> Counts {
        return {std::max(sort.second_key, sort.result) + 1, SIZE_MAX};
      },
      [](const op::Scatter& scatter) { return scatter.indexing ? Counts{3, 3} : Counts{2, 2}; },
      [](const op::Lookup&) -> Counts { return {2, 3}; },
      [](const op::Attention&) -> Counts { return {1, 9}; },
      [](const op::Claimed& claimed) -> Counts {
        const std::size_t count = claimed.result == 0 ? claimed.call->is_shared.size() : 1;
        return {count, count};
      },
      [](const op::Variable&) -> Counts { return {0, 1}; },
      [](const op::Loop& loop) -> Counts { return {loop.has_condition ? 2 : 1, SIZE_MAX}; },
      [](const op::If&) -> Counts { return {1, SIZE_MAX}; },
      [](const auto&) -> Counts { return {2, 2}; });
}

void verify_input(const Node& node, const Value& input) {
  const Node& source = *input.node;
  const bool is_own_update = node.is<op::Loop, op::If>() && source.is<op::Update>() &&
                             source.region != nullptr && source.region->parent == node.region;
  verify_that(is_own_update || encloses(source.region, node.region),
              "it reads a value from inside another region");
  verify_that(stays_inside(input.view, source.elements()), "a view leaves its array");
  verify_that(!source.is<op::Scalar>() || node.is<op::Map>(), "only a map can read a scalar");
  verify_that(!source.is<op::Loop, op::If>() || node.is<op::Result>(),
              "only a result can read a loop or an if");
  verify_that(!node.is_static || input.is_static(), "it is static, and an input is not");
  verify_that(input.view.limits.empty() ||
                  node.is<op::Map, op::Reduce, op::Scan, op::Contract, op::Attention>(),
              "it cannot take a run-time size");
}

void verify_shapes(const Node& node) {
  if (node.is<op::Map, op::Reduce, op::Scan, op::Sort, op::Contract, op::Variable>()) {
    for (const Value& input : node.inputs)
      verify_that(input.shape() == node.space, "an input has the shape {}, and not {}",
                  to_string(input.shape()), to_string(node.space));
  }
  const auto verify_placed = [&](const Value& piece, const View& place) {
    verify_that(piece.shape() == place.shape && stays_inside(place, node.elements()),
                "a piece does not fit its place");
  };
  for (std::size_t i = 0; node.is<op::Concat>() && i < node.inputs.size(); ++i)
    verify_placed(node.inputs[i], node.as<op::Concat>()->placements[i]);
  if (node.is<op::Scatter>()) {
    verify_placed(node.inputs[0], node.layout());
    verify_placed(node.inputs[1], node.as<op::Scatter>()->place);
  }
  if (node.is<op::Update>()) verify_placed(node.inputs[0], node.as<op::Update>()->place);
}

void verify_claimed(const Node& node, const op::Claimed& claimed) {
  const auto leading = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 1); };
  const auto& [type, row_elements] = claimed.call->results.at(claimed.result);
  verify_that(!node.space.empty() && node.space.back() == row_elements && node.type == type,
              "it is not the result that its unit gives");
  for (const Value& input : node.inputs) {
    const Shape& shape = claimed.result == 0 ? input.shape() : input.node->space;
    verify_that(
        !shape.empty() && leading(shape) == leading(node.space) && input.view.windows.empty(),
        "an input does not have its rows");
  }
  const auto* first = node.inputs[0].node->as<op::Claimed>();
  verify_that(claimed.result == 0 ||
                  (first != nullptr && first->call == claimed.call && first->result == 0),
              "a unit's further result must read its first");
}

void verify_node(const Node& node) {
  const auto [fewest, most] = input_counts(node);
  verify_that(node.inputs.size() >= fewest && node.inputs.size() <= most, "it has {} inputs",
              node.inputs.size());
  for (const Value& input : node.inputs) verify_input(node, input);
  verify_shapes(node);
  if (const auto* claimed = node.as<op::Claimed>()) verify_claimed(node, *claimed);
  const Node& owner = owner_of(node);
  verify_that(&owner == &node || owner.is<op::Variable>() ||
                  (owner.is<op::Input>() && owner.as<op::Input>()->address),
              "only a variable, or an input with an address, can change in place");
  verify_that(node.region == nullptr || !node.is<op::Lookup>(),
              "a lookup cannot be inside a region");
}

}  // namespace

bool stays_inside(const View& view, std::int64_t elements) {
  if (element_count(view.shape) == 0) return true;
  std::int64_t lowest = view.offset, highest = view.offset;
  const auto reach = [&](std::int64_t stride, std::int64_t count) {
    (stride < 0 ? lowest : highest) += stride * (count - 1);
  };
  for (int d = 0; d < view.rank(); ++d) reach(view.strides[d], view.shape[d]);
  for (const Window& window : view.windows) reach(window.stride, window.size);
  return lowest >= 0 && highest < elements;
}

void verify(const Graph& graph, std::string_view after) {
  std::unordered_set<const Node*> earlier;
  for (const Node* node : graph.needed_nodes()) {
    try {
      for (const Value& input : node->inputs)
        verify_that(input.node->inputs.empty() || earlier.contains(input.node),
                    "an input has a later origin");
      verify_node(*node);
    } catch (const VerifyError& error) {
      throw VerifyError(fmt::format("tensor IR after {}: %{} of '{}': {}", after, earlier.size(),
                                    graph.origin(node->origin).name, error.what()));
    }
    earlier.insert(node);
  }
}

}  // namespace tvp
