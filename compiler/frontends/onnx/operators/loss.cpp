#include "compiler/frontends/onnx/operators.h"
#include "compiler/ir/tensor/layers.h"

namespace tvp::onnx {
namespace {

Value negative_log_likelihood(const Call& call, const Value& log_probabilities) {
  const int rank = log_probabilities.rank() - 1;
  const Value given = cast(call.ranked(1, rank, rank), ElementType::kI64);
  const Value is_ignored = call.has("ignore_index")
                               ? equal(given, static_cast<double>(call.integer("ignore_index")))
                               : full(call.graph(), ElementType::kBool, given.shape(), 0);
  const Value target =
      checked_count(select(is_ignored, scalar_like(given, 0), given), log_probabilities.size(1));
  const Value picked =
      reshape(gather_elements(log_probabilities, unsqueeze(target, 1), 1), target.shape());
  const Value zero = scalar_like(picked, 0);
  const Value weight =
      select(is_ignored, zero,
             call.has(2) ? gather(call.ranked(2, 1, 1), target, 0) : scalar_like(picked, 1));
  Value loss = select(is_ignored, zero, -picked * weight);

  const std::string reduction = call.choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return loss;
  const auto total = [](const Value& x) {
    return reshape(reduce(VectorOp::kAdd, x, all_axes(x.rank())), {});
  };
  return reduction == "sum" ? total(loss) : total(loss) / total(weight);
}

}  // namespace

std::vector<Operator> loss_operators() {
  return {
      {"NegativeLogLikelihoodLoss", "ignore_index reduction",
       [](Call& call) { call.give(negative_log_likelihood(call, call.ranked(0, 2))); }},
      {"SoftmaxCrossEntropyLoss", "ignore_index reduction",
       [](Call& call) {
         const Value log_probabilities = log_softmax(call.ranked(0, 2), {1});
         call.give(negative_log_likelihood(call, log_probabilities));
         call.give(log_probabilities, 1);
       }},
  };
}

}  // namespace tvp::onnx
