// A kernel reduces or scans a row in one go, so a row must fit on the chip. This rewrites longer
// ones as stages of shorter ones.
#include <algorithm>

#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/passes.h"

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
  const Value before = pad_axis(totals, axis, 1, -1, uniform_value(identity_of(op, x)).value());
  return slice(regroup(map(op, {within, before}), axis, 2, {chunks * limit}), axis, 0, length);
}

// Stages need rows of a fixed length. So a row of run-time size is taken whole, with a value that
// changes nothing in place of what lies past its end.
Value with_whole_rows(Value x, VectorOp op, const std::vector<bool>& along) {
  Graph& graph = x.graph();
  for (const Limit& limit : std::vector(x.view.limits)) {
    if (!along[limit.dim]) continue;
    x.view.set_limit(limit.dim, x.size(limit.dim));
    const Value is_inside = less(iota(graph, x.size(limit.dim), limit.dim, x.rank()),
                                 scalar_value(graph, ElementType::kI64, limit.size));
    x = kept_precise(select(is_inside, x, identity_of(op, x)));
  }
  return x;
}

// Rows that lie side by side in the lanes must fit together, or most lanes would stay empty.
std::int64_t longest_row_of(const Node& node, const PassOptions& options) {
  constexpr std::int64_t kRowsInATile = 8, kNeverSplitBelow = 1024;
  const std::int64_t longest = options.longest_row;
  if (node.is_static || !node.is<op::Reduce>() || node.along().back() ||
      !node.inputs[0].view.windows.empty())
    return longest;
  const std::int64_t side_by_side = std::min(node.space.back(), options.lanes);
  return std::min(longest, std::max(longest * kRowsInATile / side_by_side, kNeverSplitBelow));
}

void split_rows(Module& module, bool only_static) {
  const std::int64_t most_dims = module.options.most_dims;
  for (Node* node : module.graph.needed_nodes()) {
    // Constants are split too: one long chain of additions would lose its later terms.
    if (!node->is<op::Reduce, op::Scan>() || (only_static && !node->is_static)) continue;
    const std::int64_t limit = longest_row_of(*node, module.options);
    const bool scans = node->is<op::Scan>();
    const VectorOp op = node->vector_op();
    const std::vector<bool> along = node->along();
    Value x = node->inputs[0];
    Axes axes = all_axes(x.rank());
    std::erase_if(axes, [&](int d) { return !along[d] || x.size(d) == 1; });
    const bool has_few_dims = std::ssize(axes) + std::ssize(x.view.windows) < most_dims;
    const std::int64_t length = element_count(permuted(x.shape(), axes));
    if (std::max(length, row_span(x.view, along)) <= limit && has_few_dims) continue;

    module.graph.resume_at(*node);
    x = with_whole_rows(without_windows(x), op, along);
    // As many of the innermost axes as fit go together; the rest go one by one.
    Axes together;
    while (!scans && std::ssize(together) + 1 < most_dims && !axes.empty() &&
           element_count(permuted(x.shape(), together)) <= limit / x.size(axes.back())) {
      together.push_back(axes.back());
      axes.pop_back();
    }
    x = reduce(op, x, together);
    for (; !axes.empty(); axes.pop_back())
      x = (scans ? scan_axis : reduce_axis)(op, x, axes.back(), limit);
    module.graph.replace(*node, x);
  }
}

}  // namespace

void split_long_rows(Module& module) { split_rows(module, false); }

void split_long_static_rows(Module& module) { split_rows(module, true); }

}  // namespace tvp
