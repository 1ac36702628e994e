#pragma once

#include <functional>

#include "compiler/ir/tensor/graph.h"

namespace tvp {

struct BackwardOptions {
  // What a rule needs of the forward pass is computed again if it is a map; with this, whatever it
  // is. That ends at nodes with Hint::kCheckpoint.
  bool recomputes = false;
  // A product's gradient for its weight comes after that for its other operand, and so can run
  // while chips sum the latter.
  bool puts_weights_last = false;
};

// Adds the backward pass of `loss`, from a rule for each primitive. `on_gradient` gets each of the
// `parameters`, which are inputs, as soon as nothing more reads it.
void differentiate(const Value& loss, const std::vector<Node*>& parameters,
                   const BackwardOptions& options,
                   const std::function<void(Node& parameter, const Value& gradient)>& on_gradient);

}  // namespace tvp
