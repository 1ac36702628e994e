#pragma once

#include <array>
#include <vector>

#include "compiler/ir/scalar/expr.h"
#include "models/numerics/element_type.h"
#include "models/numerics/sort_lanes.h"
#include "models/numerics/vector_op.h"

// The straight-line code that a kernel runs at each position, as a lane of a vector unit does.
namespace tvp {

enum class LaneStep : std::uint8_t {
  kLoad,       // the kernel's `operand`
  kStore,      // inputs[0] to `operand`
  kConstant,   // the value that has these `bits`
  kMap,        // op(inputs...)
  kReduce,     // inputs[0] along each row, with op
  kScan,       // the running reduction along each row
  kBroadcast,  // one value a row, to the whole row
  kSort,       // inputs[0] along each row, in the `order` of inputs[1] and then inputs[2]
  kDot,        // the sum of inputs[0] * inputs[1] along each row, as an MXU takes it
};

// A value is named by the position of the instruction that makes it.
using Lane = std::uint16_t;

struct LaneInstruction {
  LaneStep step;
  ElementType type;
  bool per_row = false;  // the value has one element a row, and not one a position
  std::array<Lane, 3> inputs = {};
  VectorOp op = VectorOp::kCast;
  int operand = 0;
  Expr bits = 0;
  SortOrder order = {};

  bool has_operand() const { return step == LaneStep::kLoad || step == LaneStep::kStore; }
  int input_count() const {
    if (step == LaneStep::kMap) return info(op).arity;
    if (step == LaneStep::kSort) return 3;
    if (step == LaneStep::kDot) return 2;
    return step == LaneStep::kLoad || step == LaneStep::kConstant ? 0 : 1;
  }
};

using LaneProgram = std::vector<LaneInstruction>;

inline Lane append(LaneProgram& program, LaneInstruction instruction) {
  program.push_back(std::move(instruction));
  return static_cast<Lane>(program.size() - 1);
}

}  // namespace tvp
