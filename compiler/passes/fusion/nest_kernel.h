#pragma once

#include "compiler/passes/fusion/array_table.h"
#include "compiler/passes/fusion/lane_code.h"

namespace tvp {

// The kernel that runs a fused nest.
Kernel nest_kernel(const LoopNest& nest, LaneCode code, ArrayTable& arrays, Precision precision);

// How a Contract or an Attention multiplies.
ProductMode mode_of(const Node& product, Precision precision);

}  // namespace tvp
