#include <bit>
#include <cmath>
#include <deque>

#include "compiler/frontends/llm/steps.h"
#include "compiler/ir/tensor/layers.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/gradient.h"

namespace tvp::llm {
namespace {

// The VPU takes a row at once, so logits are summed in stretches of at most this many.
constexpr std::int64_t kLongestStretch = 16384;
// With recomputation, only so many tokens' logits exist on a chip at a time.
constexpr std::int64_t kTokensAtOnce = 4096;
// A gradient's sum over the chips runs beside the backward pass of so many weights.
constexpr std::size_t kUpdatesBehind = 4;

// Each position's next id. The last has none.
Tensor targets_of(const Tensor& prompt) {
  Shape ids = prompt.integers();
  for (std::int64_t i = 0; i < std::ssize(ids); ++i)
    ids[i] = (i + 1) % prompt.shape[1] == 0 ? -1 : ids[i + 1];
  return make_tensor(std::move(ids), prompt.shape);
}

Value log_sum_exp(const Value& x, const Axes& axes) {
  const Value largest = largest_for_shift(x, axes);
  return log(reduce(VectorOp::kAdd, exp(x - largest), axes)) + largest;
}

// The sum of these tokens' cross entropies. No stretch crosses the border between two parts of a
// split vocabulary.
Value cross_entropy(const StepContext& context, const Value& logits, const Value& targets) {
  const std::int64_t width = logits.size(1), ranks = context.split.tensor;
  const std::int64_t step = splits_vocabulary(context.job.model, ranks) ? ranks : 1;
  std::int64_t stretches = ceil_div(width / step, kLongestStretch) * step;
  while (width % stretches != 0) stretches += step;
  const Value parts = regroup(logits, 1, 1, {stretches, width / stretches});
  const Value ids =
      reshape(cast(iota(logits.graph(), width), ElementType::kI32), {stretches, width / stretches});
  const auto kept = [](const Value& x) {
    return with_hint(stored_as(x, ElementType::kF32), Hint::kCheckpoint);
  };
  const Value is_target = equal(ids, reshape(targets, {targets.elements(), 1, 1}));
  const Value sums = kept(log_sum_exp(parts, {2}));
  const Value chosen =
      kept(reduce(VectorOp::kAdd, select(is_target, parts, scalar_like(parts, 0)), {2}));
  const Value each =
      reshape(log_sum_exp(sums, {1}) - reduce(VectorOp::kAdd, chosen, {1}), targets.shape());
  return reduce(VectorOp::kAdd, select(less(targets, 0), scalar_like(each, 0), each), {0});
}

// The mean over all sequences. Logits are made for some tokens of each data group at a time.
Value forward(const StepContext& context, Transformer& model, Graph& graph) {
  const Job& job = context.job;
  const Value hidden = model.decode(context.prompt(graph));
  const std::int64_t groups = context.split.data, tokens = hidden.size(0) / groups;
  const std::int64_t at_once = job.recomputes ? kTokensAtOnce : tokens;
  const Value targets =
      reshape(context.sequences(graph, "targets",
                                [prompt = job.prompt] { return targets_of(prompt.values()); }),
              {groups, tokens});
  const Value normal = regroup(model.final_norm(hidden), 0, 1, {groups, tokens});
  const std::function<Value(const Value&)> head = model.head();
  Value total;
  for (std::int64_t first = 0; first < tokens; first += at_once) {
    const std::int64_t count = std::min(at_once, tokens - first);
    model.begin("lm_head", "MatMul");
    const Value logits = regroup(head(slice(normal, 1, first, count)), 0, 2, {groups * count});
    model.begin("loss", "CrossEntropy");
    const Value sum =
        cross_entropy(context, logits, reshape(slice(targets, 1, first, count), {groups * count}));
    total = first == 0 ? sum : total + sum;
  }
  return total * (1 / static_cast<double>(job.batch() * (job.length() - 1)));
}

// Every line starts from the gradient, so that all go into one kernel.
void update(const StepContext& context, Weights& weights, const Parameter& parameter,
            const Value& summed, const TrainingArguments& arguments) {
  const Value gradient = stored_as(summed, ElementType::kF32);
  const auto& [rate, beta1, beta2, epsilon, decay] = context.job.optimizer;
  const Value mean = weights.companion(parameter, ".exp_avg", Residents::Use::kOptimizer, false);
  const Value square =
      weights.companion(parameter, ".exp_avg_sq", Residents::Use::kOptimizer, false);
  const Value master = weights.master_copy(parameter);
  const Value new_mean = (gradient - mean) * (1 - beta1) + mean;
  const Value new_square = (gradient * gradient - square) * (1 - beta2) + square;
  const auto factor = [&](std::size_t i) {
    return scalar_value(gradient.graph(), ElementType::kF32, arguments.at(i));
  };
  const Value direction = new_mean / (sqrt(new_square) * factor(1) + epsilon);
  const Value updated = (master - direction * factor(2)) * (1 - rate * decay);
  keep_written(write_into(mean, new_mean));
  keep_written(write_into(square, new_square));
  keep_written(write_into(master, updated));
  if (master.node != parameter.values.node) keep_written(write_into(parameter.values, updated));
  if (context.job.dumped.contains("gradients"))
    keep_written(
        write_into(weights.companion(parameter, ".grad", Residents::Use::kOther, true), gradient));
}

}  // namespace

TrainingArguments training_arguments(const AdamW& optimizer, std::int64_t step) {
  const auto& [rate, beta1, beta2, epsilon, decay] = optimizer;
  const double steps = static_cast<double>(step) + 1;
  const auto bits = [](double value) -> std::int64_t {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  };
  return {step, bits(1 / std::sqrt(1 - std::pow(beta2, steps))),
          bits(rate / (1 - std::pow(beta1, steps)) / (1 - rate * decay))};
}

void add_training_step(const StepContext& context, const TrainingArguments& arguments,
                       Graph& graph) {
  const Split& split = context.split;
  const Value losses = context.residents.input(
      graph, {.tensor = {.name = "loss", .shape = {context.job.steps}}, .is_output = true});
  Transformer model(context, graph, "", {context.job.length()});
  const Value loss = forward(context, model, graph);

  std::vector<Node*> nodes;
  for (const auto& [name, parameter] : model.weights().parameters())
    nodes.push_back(parameter.values.node);
  std::deque<std::pair<const Parameter*, Value>> waiting;
  const auto update_all_but = [&](std::size_t behind) {
    for (; waiting.size() > behind; waiting.pop_front()) {
      model.begin("adamw." + waiting.front().first->spec.name, "AdamW");
      update(context, model.weights(), *waiting.front().first, waiting.front().second, arguments);
    }
  };
  differentiate(loss, nodes,
                {.recomputes = context.job.recomputes, .puts_weights_last = split.tensor > 1},
                [&](Node& node, const Value& gradient) {
                  waiting.emplace_back(&model.weights().parameters().at(node.name()), gradient);
                  update_all_but(split.data * split.tensor > 1 ? kUpdatesBehind : 0);
                });
  update_all_but(0);
  model.begin("loss", "CrossEntropy");
  keep_written(write_into(slice_at(losses, 0, arguments[0], 1), loss));
}

}  // namespace tvp::llm
