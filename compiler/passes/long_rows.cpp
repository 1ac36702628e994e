#include "compiler/passes/long_rows.h"

#include <algorithm>

#include "compiler/ir/tensor/ops.h"
#include "models/isa/commands.h"
#include "support/arithmetic.h"

namespace tvp {
namespace {

Value reduce_axis(VectorOp op, const Value& x, int axis, std::int64_t limit) {
  const std::int64_t length = x.size(axis);
  if (length <= limit) return reduce(op, x, {axis});
  const std::int64_t chunks = length / limit;
  const Value whole = regroup(slice(x, axis, 0, chunks * limit), axis, 1, {chunks, limit});
  const Value partial = regroup(reduce(op, whole, {axis + 1}), axis, 2, {chunks});
  Value total = reduce_axis(op, partial, axis, limit);
  if (length % limit == 0) return total;
  return map(op, {total, reduce(op, slice(x, axis, chunks * limit, length % limit), {axis})});
}

// Scans each chunk, then combines it with the total of the chunks before it.
Value scan_axis(VectorOp op, const Value& x, int axis, std::int64_t limit) {
  const std::int64_t length = x.size(axis);
  if (length <= limit) return scan(op, x, axis);
  const std::int64_t chunks = ceil_div(length, limit);
  const Value padded = pad_axis(x, axis, 0, chunks * limit - length, 0);
  const Value within = scan(op, regroup(padded, axis, 1, {chunks, limit}), axis + 1);
  const Value totals = scan_axis(op, slice(within, axis + 1, limit - 1, 1), axis, limit);
  const Value before = pad_axis(totals, axis, 1, -1, op == VectorOp::kMul ? 1 : 0);
  return slice(regroup(map(op, {within, before}), axis, 2, {chunks * limit}), axis, 0, length);
}

}  // namespace

std::int64_t row_span(const View& view, const std::vector<bool>& along) {
  std::int64_t span = 1;
  for (int d = 0; d < view.rank(); ++d)
    span *= along[d] && view.strides[d] != 0 ? view.shape[d] : 1;
  for (const Window& window : view.windows) {
    std::int64_t extent = 1;
    for (int d = 0; d < view.rank(); ++d)
      extent += along[d] ? window.steps[d] * (view.shape[d] - 1) : 0;
    span = std::min(span, kMaxTensorElements / extent) * extent;
  }
  return span;
}

void split_long_rows(Graph& graph, std::int64_t limit) {
  for (Node* node : graph.needed_nodes()) {
    const bool scans = node->primitive == Primitive::kScan;
    // Constants are split too: one long chain of additions would lose its later terms.
    if (!scans && node->primitive != Primitive::kReduce) continue;
    Value x = node->inputs[0];
    Axes axes = all_axes(x.rank());
    std::erase_if(axes, [&](int d) { return !node->along[d] || x.size(d) == 1; });
    const bool fits_command = axes.size() + x.view.windows.size() < isa::kMaxRank;
    const std::int64_t length = element_count(permuted(x.shape(), axes));
    if (std::max(length, row_span(x.view, node->along)) <= limit && fits_command) continue;

    graph.resume_origin(node->origin);
    x = without_windows(x);
    // As many of the innermost axes as fit go together; the rest go one by one.
    Axes together;
    while (!scans && together.size() + 1 < isa::kMaxRank && !axes.empty() &&
           element_count(permuted(x.shape(), together)) <= limit / x.size(axes.back())) {
      together.push_back(axes.back());
      axes.pop_back();
    }
    x = reduce(node->op, x, together);
    for (; !axes.empty(); axes.pop_back()) {
      x = (scans ? scan_axis : reduce_axis)(node->op, x, axes.back(), limit);
    }
    const std::optional<ElementType> stored = node->stored;
    const bool is_static = node->is_static;
    *node = *materialise(x).node;
    node->stored = stored;
    node->is_static = is_static;
  }
}

}  // namespace tvp
