#pragma once

#include <optional>
#include <set>

#include "compiler/data/deferred_tensor.h"
#include "compiler/frontends/llm/checkpoint.h"
#include "compiler/frontends/llm/model_config.h"
#include "compiler/frontends/llm/split.h"

namespace tvp::llm {

struct AdamW {
  double learning_rate = 1e-3, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, weight_decay = 0.01;
};

// docs/language-models.md describes each field.
struct Job {
  ModelConfig model;
  Checkpoint checkpoint;  // empty for seeded weights
  std::uint64_t seed = 0;

  bool trains = false;
  DeferredTensor prompt;   // int32, [batch, length]
  std::int64_t steps = 1;  // tokens to generate, or steps to train
  std::optional<ElementType> quantised;
  double repetition_penalty = 1;
  bool recomputes = false;
  AdamW optimizer;
  std::set<std::string> dumped;  // logits, gradients or weights

  std::int64_t batch() const { return prompt.shape()[0]; }
  std::int64_t length() const { return prompt.shape()[1]; }
};

}  // namespace tvp::llm
