#include "compiler/frontends/llm/steps.h"
#include "compiler/ir/tensor/layers.h"
#include "compiler/ir/tensor/ops.h"

namespace tvp::llm {
namespace {

// For each sequence and each id, whether the prompt has it.
Tensor ids_in(const Tensor& prompt, std::int64_t vocabulary) {
  std::vector<std::uint8_t> marks(prompt.shape[0] * vocabulary);
  for (std::int64_t place = 0; const std::int64_t id : prompt.integers())
    marks[place++ / prompt.shape[1] * vocabulary + id] = 1;
  return {ElementType::kBool, {prompt.shape[0], vocabulary}, SharedBytes::adopt(std::move(marks))};
}

// Makes each id that a sequence already has less likely. The marks of those stay in HBM, and each
// step after the prefill adds its `newest` ids.
Value penalised(const StepContext& context, const Value& logits,
                const std::optional<Value>& newest) {
  const Job& job = context.job;
  const std::int64_t vocabulary = job.model.vocabulary;
  Residents::Resident marks =
      context.by_sequence("seen_ids", logits.shape(), ElementType::kBool,
                          splits_vocabulary(job.model, context.split.tensor) ? 1 : -1);
  marks.contents = [prompt = job.prompt, vocabulary] {
    return ids_in(prompt.values(), vocabulary);
  };
  Value seen = context.residents.input(logits.graph(), std::move(marks));
  if (newest) {
    const Value all_ids = cast(iota(logits.graph(), vocabulary), ElementType::kI32);
    seen = write_into(seen, seen | equal(*newest, all_ids));
    keep_written(seen);
  }
  const Value lowered =
      select(less(logits, 0), logits * job.repetition_penalty, logits / job.repetition_penalty);
  return stored_as(select(seen, lowered, logits), ElementType::kF32);
}

// Step 0 is the prefill.
void add_serving_step(const StepContext& context, const Expr& step, Graph& graph) {
  const Job& job = context.job;
  const bool is_prefill = step.is(0);
  const std::int64_t batch = job.batch(), count = is_prefill ? job.length() : 1;
  const auto output = [&](const std::string& name, const Shape& shape, ElementType stored) {
    Residents::Resident resident = context.by_sequence(name, shape, stored);
    resident.is_output = true;
    return context.residents.input(graph, std::move(resident));
  };
  const Value tokens = output("tokens", {batch, job.steps}, ElementType::kI32);
  Transformer model(
      context, graph, is_prefill ? "prefill." : "decode.",
      is_prefill ? Positions{count} : Positions{1, job.length(), step - 1, job.steps - 2});
  const Value ids = is_prefill ? context.prompt(graph) : slice_at(tokens, 1, step - 1, 1);
  const Value hidden = model.decode(ids);
  const Value last = model.final_norm(slice(hidden, 0, count - 1, batch, count));
  const Value logits = stored_as(model.head()(last), ElementType::kF32);

  model.begin("next_token", "ArgMax");
  const Value scores =
      job.repetition_penalty == 1
          ? logits
          : penalised(context, logits, is_prefill ? std::nullopt : std::optional(ids));
  keep_written(write_into(slice_at(tokens, 1, step, 1),
                          cast(arg_extreme(VectorOp::kMax, scores, 1, false), ElementType::kI32)));
  if (!job.dumped.contains("logits")) return;
  keep_written(write_into(
      slice_at(output("logits", {batch, job.steps, job.model.vocabulary}, ElementType::kF32), 1,
               step, 1),
      unsqueeze(logits, 1)));
}

}  // namespace

void add_prefill(const StepContext& context, Graph& graph) { add_serving_step(context, 0, graph); }

void add_decode_step(const StepContext& context, const Expr& step, Graph& graph) {
  add_serving_step(context, step, graph);
}

}  // namespace tvp::llm
