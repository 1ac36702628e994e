// The graph of one step of a job. Its results go to resident tensors.
#pragma once

#include "compiler/frontends/llm/transformer.h"

namespace tvp::llm {

// Step 0 is the prefill. Each step adds one token to every sequence.
void add_serving_step(const StepContext& context, std::int64_t step, Graph& graph);

// Forward, backward and AdamW.
void add_training_step(const StepContext& context, std::int64_t step, Graph& graph);

}  // namespace tvp::llm
