#include "compiler/passes/loop_nest.h"

#include <algorithm>

namespace tvp {
namespace {

std::vector<View*> views_of(LoopNest& nest) {
  std::vector<View*> views;
  for (Step& step : nest.steps) {
    for (Value& input : step.inputs) views.push_back(&input.view);
    views.push_back(&step.output);
  }
  return views;
}

LoopNest simplified(LoopNest nest) {
  std::tie(nest.space, nest.along) = merge_dimensions(nest.space, nest.along, views_of(nest));
  return nest;
}

// Nests the loops of `next` in the order in which it reads a result of `nest`. A transpose then
// becomes a strided store.
void follow_producer(const LoopNest& nest, LoopNest& next) {
  for (const Value& input : next.steps[0].inputs) {
    if (nest.producer_of(input.node) == nullptr || input.view.compact().shape != next.space)
      continue;
    const Axes order = input.view.memory_order();
    for (View* view : views_of(next)) *view = view->permuted(order);
    next.space = permuted(next.space, order);
    next.along = permuted(next.along, order);
    next = simplified(std::move(next));
    return;
  }
}

// Loops that both nests split into, each with the dimension of either that it is part of.
struct SharedLoop {
  std::int64_t size;
  int in_nest;
  int in_next;  // -1 along a row that `next` lacks
};

std::optional<std::vector<SharedLoop>> shared_loops(const LoopNest& nest, const Shape& next,
                                                    bool per_row) {
  std::vector<SharedLoop> loops;
  int other = -1;
  std::int64_t other_left = 1;
  for (int d = 0; d < std::ssize(nest.space); ++d) {
    if (per_row && nest.along[d]) {
      loops.push_back({nest.space[d], d, -1});
      continue;
    }
    for (std::int64_t left = nest.space[d]; left > 1;) {
      if (other_left == 1) other_left = next[++other];
      const std::int64_t size = std::min(left, other_left);
      if (left % size != 0 || other_left % size != 0) return std::nullopt;
      loops.push_back({size, d, other});
      left /= size;
      other_left /= size;
    }
  }
  return loops;
}

}  // namespace

bool LoopNest::has_rows() const {
  return anchor() != Primitive::kGather && std::ranges::count(along, true) > 0;
}

bool LoopNest::is_per_row(const View& view) const {
  for (int d = 0; d < view.rank(); ++d) {
    if (along[d] && view.varies(d)) return false;
  }
  return has_rows();
}

const Step* LoopNest::producer_of(const Node* node) const {
  const auto found = std::ranges::find(steps, node, &Step::node);
  return found == steps.end() ? nullptr : &*found;
}

std::vector<LoopNest> nests_of(Node& node) {
  std::vector<LoopNest> nests;
  if (node.primitive == Primitive::kConcat) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const View& placement = node.placements[i];
      nests.push_back(simplified({placement.shape,
                                  std::vector(placement.rank(), false),
                                  {{&node, {node.inputs[i]}, placement}}}));
    }
  } else if (node.primitive == Primitive::kGather) {
    LoopNest nest = {node.space, node.along, {{&node, node.inputs, node.layout()}}};
    View& list = nest.steps[0].inputs[1].view;
    Shape shape = node.space;
    for (std::size_t d = 0; d < shape.size(); ++d) shape[d] = node.along[d] ? shape[d] : 1;
    list = list.reshaped(shape).value().broadcast(node.space);
    nests.push_back(std::move(nest));
  } else {
    nests.push_back(simplified({node.space, node.along, {{&node, node.inputs, node.layout()}}}));
  }
  return nests;
}

std::optional<LoopNest> fused(const LoopNest& nest, LoopNest next) {
  const auto has_windows = [](const Value& input) { return !input.view.windows.empty(); };
  if (nest.anchor() == Primitive::kGather || next.anchor() == Primitive::kGather ||
      next.anchor() == Primitive::kContract ||
      std::ranges::any_of(next.steps[0].inputs, has_windows)) {
    return std::nullopt;
  }
  // The step runs at every position, or once a row; after a contraction, only the latter.
  std::int64_t rows = 1;
  for (std::size_t d = 0; d < nest.space.size(); ++d) rows *= nest.along[d] ? 1 : nest.space[d];
  const std::int64_t positions = element_count(next.space);
  const bool per_row = next.anchor() == Primitive::kMap && positions == rows;
  if (!per_row &&
      (positions != element_count(nest.space) || nest.anchor() == Primitive::kContract)) {
    return std::nullopt;
  }
  follow_producer(nest, next);
  const auto loops = shared_loops(nest, next.space, per_row);
  if (!loops) return std::nullopt;

  LoopNest result = {{}, {}, nest.steps};
  Shape next_space;
  for (const SharedLoop& loop : *loops) {
    const bool along_next = loop.in_next >= 0 && next.along[loop.in_next];
    if (next.has_rows() && nest.has_rows() && along_next != nest.along[loop.in_nest])
      return std::nullopt;
    result.space.push_back(loop.size);
    result.along.push_back(along_next || nest.along[loop.in_nest]);
    next_space.push_back(loop.in_next < 0 ? 1 : loop.size);
  }
  for (View* view : views_of(result)) *view = view->reshaped(result.space).value();
  for (View* view : views_of(next))
    *view = view->reshaped(next_space).value().broadcast(result.space);

  for (const Value& input : next.steps[0].inputs) {
    const Step* producer = result.producer_of(input.node);
    if (producer != nullptr &&
        (input.node->primitive == Primitive::kConcat || producer->output != input.view)) {
      return std::nullopt;
    }
  }
  result.steps.push_back(std::move(next.steps[0]));
  const Step& added = result.steps.back();
  for (const Step& step : result.steps) {
    for (const Value& input : step.inputs) {
      if (input.node == added.node->overwrites && input.view != added.output) return std::nullopt;
    }
  }
  return result;
}

}  // namespace tvp
