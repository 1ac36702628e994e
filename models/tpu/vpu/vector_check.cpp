#include "models/tpu/command/engine.h"
#include "models/tpu/vpu/vector_program.h"

namespace tvp {
namespace {

using isa::VectorCommand;
using isa::VectorInstruction;
using isa::VectorStep;

bool ends_rows(VectorStep step) { return step == VectorStep::kReduce || step == VectorStep::kDot; }

void check_type(ElementType type) {
  check_command(static_cast<std::size_t>(type) < kElementTypes.size(),
                "type {} is not one that the VPU has", static_cast<int>(type));
}

void check_access(const VectorCommand& command, const VectorInstruction& instruction,
                  unsigned& used_operands) {
  check_command(instruction.immediate < command.operand_count, "operand {} does not exist",
                instruction.immediate);
  check_command((used_operands >> instruction.immediate & 1) == 0, "operand {} is used twice",
                instruction.immediate);
  used_operands |= 1U << instruction.immediate;

  const isa::Operand& operand = command.operands[instruction.immediate];
  check_zero(operand.reserved, "an operand's reserved field");
  check_unused(operand.strides, command.rank, "strides");
  check_command(operand.type == instruction.type, "operand {} has the wrong type",
                instruction.immediate);
  for (int d = 0; d < command.rank; ++d) {
    const bool absent = instruction.per_row != 0 && is_row_dim(command, d);
    check_command(!absent || operand.strides[d] == 0,
                  "a per-row operand has a stride along the row");
    check_command(instruction.step == VectorStep::kLoad || absent || operand.strides[d] != 0 ||
                      command.extents[d] <= 1,
                  "a store writes one place twice");
  }
}

void check_inputs(const VectorCommand& command, std::size_t position) {
  const VectorInstruction& instruction = command.program[position];
  const auto count = static_cast<std::size_t>(isa::input_count(instruction));
  check_unused(instruction.inputs, count, "inputs");
  const bool maps = instruction.step == VectorStep::kMap;
  for (std::size_t i = 0; i < count; ++i) {
    check_command(instruction.inputs[i] < position, "instruction {} uses a later one", position);
    const VectorInstruction& input = command.program[instruction.inputs[i]];
    check_command(input.step != VectorStep::kStore, "instruction {} uses a store", position);

    const bool changes_domain =
        ends_rows(instruction.step) || instruction.step == VectorStep::kBroadcast;
    check_command((input.per_row != instruction.per_row) == changes_domain,
                  "instruction {} mixes per-row and per-position values", position);

    const bool is_bitcast = maps && instruction.op == VectorOp::kBitcast;
    check_command(!is_bitcast || bits_of(input.type) == bits_of(instruction.type),
                  "instruction {} is a bitcast between types of different widths", position);
    ElementType wanted = instruction.type;
    if (instruction.step == VectorStep::kSort && i > 0) wanted = input.type;
    if (is_bitcast || (maps && instruction.op == VectorOp::kCast)) wanted = input.type;
    if (maps && instruction.op == VectorOp::kSelect && i == 0) wanted = ElementType::kBool;
    if (maps && is_comparison(instruction.op)) wanted = command.program[instruction.inputs[0]].type;
    check_command(is_float(input.type) == is_float(wanted),
                  "instruction {} mixes floats and integers", position);
    check_command((input.type == ElementType::kF64) == (wanted == ElementType::kF64),
                  "instruction {} mixes float64 and narrower floats", position);
  }
}

void check_op(const VectorInstruction& instruction) {
  const VectorStep step = instruction.step;
  if (step == VectorStep::kMap) {
    check_command(is_defined(instruction.op, is_float(instruction.type)) &&
                      (!is_comparison(instruction.op) || instruction.type == ElementType::kBool),
                  "{} cannot give {}", info(instruction.op).name, name_of(instruction.type));
  } else if (step == VectorStep::kReduce || step == VectorStep::kScan) {
    check_command(
        is_associative(instruction.op) && is_defined(instruction.op, is_float(instruction.type)),
        "{} cannot reduce {}", info(instruction.op).name, name_of(instruction.type));
  } else {
    check_zero(instruction.op, "an unused op field");
  }
  check_command(step != VectorStep::kDot || instruction.type == ElementType::kF32,
                "a dot product gives float32");
  const bool must_be_per_row = ends_rows(step);
  const bool may_be_per_row =
      step != VectorStep::kScan && step != VectorStep::kBroadcast && step != VectorStep::kSort;
  check_command(instruction.per_row != 0 ? may_be_per_row : !must_be_per_row,
                "an instruction has the wrong per_row flag");
}

}  // namespace

void check_vector_command(const VectorCommand& command) {
  check_zero(command.reserved, "the reserved field");
  check_unused(command.extents, command.rank, "dimensions");
  check_unused(command.operands, command.operand_count, "operands");
  check_unused(command.program, command.instruction_count, "instructions");
  check_command(command.header.bytes == isa::vector_command_bytes(command.instruction_count),
                "the descriptor has the wrong size");
  check_command(command.row_begin <= command.row_end && command.row_end <= command.rank,
                "the row's dimensions do not exist");
  checked_volume(std::span(command.extents).first(command.rank));

  unsigned used_operands = 0;
  for (std::size_t position = 0; position < command.instruction_count; ++position) {
    const VectorInstruction& instruction = command.program[position];
    check_zero(instruction.reserved, "an instruction's reserved field");
    check_command(instruction.step <= VectorStep::kDot &&
                      static_cast<std::size_t>(instruction.op) < kVectorOps.size() &&
                      instruction.per_row <= 1,
                  "instruction {} is unknown", position);
    check_type(instruction.type);
    check_op(instruction);
    check_inputs(command, position);
    if (instruction.step == VectorStep::kLoad || instruction.step == VectorStep::kStore) {
      check_access(command, instruction, used_operands);
    } else if (instruction.step == VectorStep::kSort) {
      check_zero(instruction.immediate / (2 * isa::kSortDescending), "a sort's unused bits");
    } else if (instruction.step != VectorStep::kConstant) {
      check_zero(instruction.immediate, "an unused immediate");
    }
  }
  check_command(used_operands + 1 == 1U << command.operand_count, "an operand is never used");
}

}  // namespace tvp
