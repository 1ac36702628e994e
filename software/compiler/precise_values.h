#pragma once

#include <cstdint>

#include "software/graph/graph.h"

namespace tvp {

// Biases, scales, time steps and the like stay in fp32 when the rest is stored in bf16.
inline constexpr std::int64_t kLargestPreciseOperand = 1 << 14;

// Keeps in fp32, unless the MXU reads them too: small inputs, and values whose sum or sum of
// squares is taken. Such is a transformer's residual stream, whose roundings would add up over the
// layers.
void mark_precise_values(const Graph& graph);

}  // namespace tvp
