#include "compiler/passes/vector_code.h"

#include <algorithm>
#include <map>

#include "compiler/ir/tensor/fold.h"
#include "compiler/ir/tensor/ops.h"
#include "models/numerics/lanes.h"

namespace tvp {
namespace {

using isa::VectorInstruction;
using isa::VectorStep;
using enum ElementType;

class Writer {
 public:
  Writer(const LoopNest& nest, Precision precision) : nest_(nest), precision_(precision) {}

  void add(const Step& step) {
    const Node& node = *step.node;
    const bool per_row = nest_.is_per_row(step.output);
    VectorInstruction instruction = {.step = VectorStep::kMap,
                                     .op = node.op,
                                     .type = arithmetic_type(node.type),
                                     .per_row = per_row,
                                     .inputs = {},
                                     .reserved = 0,
                                     .immediate = 0};
    switch (step.primitive()) {
      case Primitive::kContract:
        declare(Use::kLeft, step.inputs[0], stored_type(*step.inputs[0].node, precision_));
        declare(Use::kRight, step.inputs[1], stored_type(*step.inputs[1].node, precision_));
        results_[&step] = access(Use::kSums, {step.node, step.output}, instruction.type, per_row);
        return;
      case Primitive::kGather:
        declare(Use::kIndices, step.inputs[1], step.inputs[1].type());
        results_[&step] = access(Use::kGathered, step.inputs[0],
                                 stored_type(*step.inputs[0].node, precision_), false);
        return;
      case Primitive::kMap:
        for (std::size_t i = 0; i < step.inputs.size(); ++i) {
          instruction.inputs[i] = value_of(step.inputs[i], per_row);
        }
        if (node.op == VectorOp::kCast) {
          const ElementType from = step.inputs[0].type();
          if (from != node.type && is_half(node.type) && node.stored != kF32) {
            instruction.type = node.type;
          } else if (arithmetic_type(from) == instruction.type) {
            results_[&step] = instruction.inputs[0];
            return;
          }
        }
        break;
      default:
        instruction.step =
            step.primitive() == Primitive::kScan ? VectorStep::kScan : VectorStep::kReduce;
        instruction.inputs[0] = value_of(step.inputs[0], false);
    }
    results_[&step] = emit(instruction);
  }

  void store(const Step& step) {
    access(Use::kStore, {step.node, step.output}, stored_type(*step.node, precision_),
           nest_.is_per_row(step.output), results_.at(&step));
  }

  VectorCode finish() { return std::move(code_); }

 private:
  // Positions past 255 wrap, but so long a program is rejected before it is used.
  std::uint8_t emit(const VectorInstruction& instruction) {
    code_.program.push_back(instruction);
    return static_cast<std::uint8_t>(code_.program.size() - 1);
  }

  std::uint8_t emit(VectorStep step, ElementType type, bool per_row, std::uint8_t input,
                    std::uint64_t immediate) {
    return emit({step, VectorOp{}, type, per_row, {input}, 0, immediate});
  }

  void declare(Use use, const Value& value, ElementType type) {
    code_.operands.push_back({use, type, value});
  }

  std::uint8_t access(Use use, const Value& value, ElementType type, bool per_row,
                      std::uint8_t input = 0) {
    declare(use, value, type);
    return emit(use == Use::kStore ? VectorStep::kStore : VectorStep::kLoad, type, per_row, input,
                code_.operands.size() - 1);
  }

  std::uint8_t value_of(const Value& value, bool per_row) {
    const auto key = std::tuple(value.node, value.view, per_row);
    auto known = known_.find(key);
    if (known == known_.end()) known = known_.emplace(key, fetch(value, per_row)).first;
    return known->second;
  }

  std::uint8_t fetch(const Value& value, bool per_row) {
    const ElementType type = arithmetic_type(value.type());
    if (const Step* producer = nest_.producer_of(value.node)) {
      const std::uint8_t result = results_.at(producer);
      const bool widens = !per_row && nest_.is_per_row(producer->output);
      return widens ? emit(VectorStep::kBroadcast, type, false, result, 0) : result;
    }
    const Value distinct = {value.node, value.view.compact()};
    if (value.node->is_static && distinct.elements() == 1) {
      std::uint64_t bits = 0;
      load_lanes(type, read_constant(distinct, type).data(), 0, &bits, 1);
      return emit(VectorStep::kConstant, type, per_row, 0, bits);
    }
    // The MXU and gathers get copies of their own, which may be narrower.
    const bool stays_wide = value.node->is_static && value.type() == kF32;
    return access(Use::kLoad, value, stays_wide ? kF32 : stored_type(*value.node, precision_),
                  per_row);
  }

  const LoopNest& nest_;
  Precision precision_;
  VectorCode code_;
  std::map<const Step*, std::uint8_t> results_;
  std::map<std::tuple<const Node*, View, bool>, std::uint8_t> known_;
};

}  // namespace

ElementType stored_type(const Node& node, Precision precision) {
  if (node.stored) return *node.stored;
  if (node.primitive == Primitive::kAllGather) return stored_type(*node.inputs[0].node, precision);
  if (is_half(node.type) && widens_halves(precision)) return kF32;
  if (node.type != kF32) return node.type;
  if (precision == Precision::kFp8 && node.primitive == Primitive::kInput) return kF8;
  return precision == Precision::kBf16 && (node.is_static || !node.is_precise) ? kBf16 : kF32;
}

VectorCode vector_code_of(const LoopNest& nest, const UseCounts& uses, Precision precision) {
  Writer writer(nest, precision);
  UseCounts inside;
  for (const Step& step : nest.steps) {
    writer.add(step);
    for (const Value& input : step.inputs) ++inside[input.node];
  }
  for (const Step& step : nest.steps) {
    if (uses.at(step.node) > inside[step.node]) writer.store(step);
  }
  return writer.finish();
}

}  // namespace tvp
