#pragma once

#include <functional>

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// Adds the backward pass of `loss` times `seed`, from a rule for each primitive. `on_gradient` gets
// each of the `parameters`, which are inputs, as soon as nothing more reads it.
//
// What a rule needs of the forward pass is computed again if it is a map or gathered from other
// chips; with `recomputes`, whatever it is. That ends at nodes with Hint::kCheckpoint.
//
// On a slice, each chip's loss counts once, so a collective's rule is its transpose.
void differentiate(const Value& loss, double seed, const std::vector<Node*>& parameters,
                   bool recomputes,
                   const std::function<void(Node& parameter, const Value& gradient)>& on_gradient);

}  // namespace tvp
