#pragma once

#include <map>
#include <string>

#include "compiler/data/tensor.h"
#include "compiler/frontends/llm/model_config.h"

namespace tvp::llm {

inline constexpr const char* kTableName = "model.embed_tokens.weight";
inline constexpr const char* kHeadName = "lm_head.weight";

// A weight as the checkpoint has it: a vector, or a matrix with a row for each output.
struct WeightSpec {
  std::string name;
  Shape shape;
  int split_axis = -1;  // over a tensor group
  bool is_table = false;
};

using WeightSpecs = std::map<std::string, WeightSpec>;

inline bool splits_vocabulary(const ModelConfig& model, std::int64_t tensor_ranks) {
  return tensor_ranks > 1 && model.vocabulary % tensor_ranks == 0;
}

// Every weight that the model uses, by its name.
WeightSpecs weight_specs(const ModelConfig& model, std::int64_t tensor_ranks = 1);

}  // namespace tvp::llm
