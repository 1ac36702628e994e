#include "software/graph/layers.h"
#include "software/graph/ops.h"
#include "software/llm/steps.h"

namespace tvp::llm {

void add_serving_step(const StepContext& context, std::int64_t step, Graph& graph) {
  const Job& job = context.job;
  const std::int64_t batch = context.own_batch(), count = step == 0 ? job.length() : 1;
  const auto output = [&](const std::string& name, const Shape& shape, ElementType stored) {
    Residents::Resident resident = context.by_sequence(name, shape, stored);
    resident.is_output = true;
    return context.residents.input(graph, std::move(resident));
  };
  const Value tokens = output("tokens", {batch, job.steps}, ElementType::kI32);
  Transformer model(context, graph, step == 0 ? "prefill." : "decode.", job.length() + step - count,
                    count);
  const Value hidden = model.decode(step == 0 ? context.sequences(graph, "prompt", job.prompt)
                                              : slice(tokens, 1, step - 1, 1));
  const Value last = model.final_norm(slice(hidden, 0, count - 1, batch, count));
  Value logits = stored_as(model.head()(last), ElementType::kF32);

  model.begin("next_token", "ArgMax");
  if (model.splits_vocabulary())
    logits = reshape(transpose(all_gather(logits, kTensorLevel, context.split.tensor), {1, 0, 2}),
                     {batch, job.model.vocabulary});
  keep_written(write_into(slice(tokens, 1, step, 1),
                          cast(arg_extreme(VectorOp::kMax, logits, 1, false), ElementType::kI32)));
  if (!job.dumped.contains("logits")) return;
  keep_written(write_into(
      slice(output("logits", {batch, job.steps, job.model.vocabulary}, ElementType::kF32), 1, step,
            1),
      unsqueeze(logits, 1)));
}

}  // namespace tvp::llm
