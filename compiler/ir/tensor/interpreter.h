#pragma once

#include "compiler/ir/tensor/constant_view.h"
#include "compiler/ir/tensor/graph.h"

namespace tvp {

// The array of a Map, Reduce, Scan, Contract, Gather or Concat, given the contents of its inputs.
// It uses the VPU's own arithmetic.
SharedBytes interpret(const Node& node, const std::vector<ConstantView>& inputs);

}  // namespace tvp
