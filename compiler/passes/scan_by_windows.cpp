// `compiler.scan_window`. XLA has no running sum. It takes each block's as one sum over a sliding
// window for each position, and then adds the totals of the blocks before. This does the same with
// the running sums of a traced program.
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/passes.h"

namespace tvp {
namespace {

// Along the last axis.
Value running_sum(const Value& x, std::int64_t window) {
  const int axis = x.rank() - 1;
  const std::int64_t length = x.size(axis), blocks = ceil_div(length, window);
  if (blocks == 1) {
    const Value windows =
        unfold(x, {{.kernel = length, .pad_before = length - 1, .positions = length}}, 0);
    return regroup(kept_precise(reduce_in_turn(VectorOp::kAdd, windows, {axis + 1})), axis + 1, 1,
                   {});
  }
  const Value padded = pad_axis(x, axis, 0, blocks * window - length, 0);
  const Value within = running_sum(regroup(padded, axis, 1, {blocks, window}), window);
  const Value totals =
      running_sum(regroup(slice(within, axis + 1, window - 1, 1), axis + 1, 1, {}), window);
  const Value sums = kept_precise(within + unsqueeze(pad_axis(totals, axis, 1, -1, 0), axis + 1));
  return slice(regroup(sums, axis, 2, {blocks * window}), axis, 0, length);
}

}  // namespace

void scan_by_windows(Module& module) {
  const std::int64_t window = module.options.scan_window;
  if (window < 2 || !module.graph.is_traced()) return;
  for (Node* node : module.graph.needed_nodes()) {
    const auto* scan = node->as<op::Scan>();
    if (scan == nullptr || scan->op != VectorOp::kAdd || node->inputs[0].view.is_run_time() ||
        node->type == ElementType::kBool)
      continue;
    module.graph.resume_at(*node);
    const int last = static_cast<int>(node->space.size()) - 1;
    const Value sums = running_sum(move_axis(node->inputs[0], scan->dim, last), window);
    module.graph.replace(*node, move_axis(sums, last, scan->dim));
  }
}

}  // namespace tvp
