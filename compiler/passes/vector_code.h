#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/kernel/kernel.h"
#include "compiler/passes/loop_nest.h"

namespace tvp {

// How many steps read each node; a graph output counts as one more.
using UseCounts = std::unordered_map<const Node*, int>;

// The type in which a node's array is kept.
ElementType stored_type(const Node& node, Precision precision);

// A nest's VPU program, and the operands that it and the MXU work on.
struct VectorCode {
  struct Operand {
    Use use;
    ElementType type;
    Value value;
  };
  std::vector<Operand> operands;
  std::vector<isa::VectorInstruction> program;
};

// Stores the results that are also used outside the nest.
VectorCode vector_code_of(const LoopNest& nest, const UseCounts& uses, Precision precision);

}  // namespace tvp
