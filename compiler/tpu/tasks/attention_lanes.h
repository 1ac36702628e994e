#pragma once

#include <string>

#include "compiler/tpu/tiling/attention_buffers.h"

// The lane programs that come between the products of an attention kernel.
namespace tvp {

struct AttentionLanes {
  AttentionDim row_dim;
  LaneProgram program = {};
  std::vector<std::string> operands = {};  // names of attention_buffers()
};

// Whether a ScoreChange has too many operands to share a command with the softmax.
bool changes_scores_apart(const Kernel& kernel);
AttentionLanes change_scores(const Kernel& kernel);
// From a tile's scores to its weights, with each row's largest score so far and its sum of weights.
AttentionLanes weigh_scores(const Kernel& kernel, bool masks, bool is_first);
// Adds a tile's weighted values to those before it, which fade if the largest score has grown.
AttentionLanes blend_values(const Kernel& kernel, bool is_first, bool is_last);
// The weights again, from the log-sums of the forward pass, and the gradient of the scores.
AttentionLanes weigh_backward(const Kernel& kernel, bool masks);
// Adds a tile's gradients to those before it.
AttentionLanes add_gradients(const Kernel& kernel, bool is_first, bool is_last);

}  // namespace tvp
