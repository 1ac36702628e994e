#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// Narrowing to bf16 may cost a value its low bits, and nothing else. So this keeps in fp32:
// - what reaches a comparison, a rounding or a cast to an integer unchanged, where the low bits
//   decide the whole result;
// - values whose sum or sum of squares is taken, unless the MXU reads them too. Such is a
//   transformer's residual stream, whose roundings would add up over the layers;
// - constants that only the VPU reads, such as biases and counts.
// Sums and means themselves, and floats that are made from integers, are Node::is_precise already.
void mark_precise_values(const Graph& graph);

}  // namespace tvp
