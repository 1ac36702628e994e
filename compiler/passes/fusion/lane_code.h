#pragma once

#include <unordered_map>

#include "compiler/ir/kernel/kernel.h"
#include "compiler/passes/fusion/loop_nest.h"
#include "compiler/passes/storage_types.h"

namespace tvp {

// How many steps read each node; a graph output counts as one more.
using UseCounts = std::unordered_map<const Node*, int>;

// A nest's lane program, and the operands that it and the nest's product work on.
struct LaneCode {
  struct Operand {
    Use use;
    ElementType type;
    Value value;
  };
  std::vector<Operand> operands;
  LaneProgram program;
};

// Stores the results that are also used outside the nest.
LaneCode lane_code_of(const LoopNest& nest, const UseCounts& uses, const StorageTypes& storage);

}  // namespace tvp
