#pragma once

#include "compiler/frontends/llm/transformer.h"

// The graphs of a job's steps, whose results go to resident tensors. A graph that runs many times
// is compiled once: what differs from one launch to the next comes in as its arguments.
namespace tvp::llm {

// Gives each sequence its first token.
void add_prefill(const StepContext& context, Graph& graph);

// Adds token number `step`, which is 1 or more, to each sequence.
void add_decode_step(const StepContext& context, const Expr& step, Graph& graph);

// What the host passes to training step number `step`, from 0 on: that number, and the bits of the
// two float32 factors that hold AdamW's corrections for the bias of its moments.
using TrainingArguments = std::array<Expr, 3>;
TrainingArguments training_arguments(const AdamW& optimizer, std::int64_t step);

// Forward, backward and AdamW.
void add_training_step(const StepContext& context, const TrainingArguments& arguments,
                       Graph& graph);

}  // namespace tvp::llm
