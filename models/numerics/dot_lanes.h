#pragma once

#include "models/numerics/lanes.h"

namespace tvp {

// The sums of a * b along each row of float lanes, with the bits that one bf16 pass of an MXU
// gives.
void dot_lanes(const void* a, const void* b, void* out, Rows rows);

}  // namespace tvp
