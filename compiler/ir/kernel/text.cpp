#include "compiler/ir/kernel/text.h"

#include "compiler/ir/tensor/attention.h"
#include "compiler/ir/tensor/text.h"
#include "support/match.h"
#include "support/text.h"

namespace tvp {
namespace {

std::string constant_text(const LaneInstruction& instruction) {
  const std::int64_t bits = instruction.bits.number();
  if (!instruction.bits.is_constant() || !is_float(instruction.type))
    return to_string(instruction.bits);
  return instruction.type == ElementType::kF64 ? fmt::to_string(load_unaligned<double>(&bits))
                                               : fmt::to_string(load_unaligned<float>(&bits));
}

std::string instruction_text(const LaneInstruction& instruction) {
  using enum LaneStep;
  constexpr std::array kStepNames = {"load",  "store",     "constant", "",   "reduce.",
                                     "scan.", "broadcast", "sort",     "dot"};
  const LaneStep step = instruction.step;
  std::string text = kStepNames.at(static_cast<std::size_t>(step));
  if (step == kMap || step == kReduce || step == kScan) text += info(instruction.op).name;
  if (step == kSort) text += to_string(instruction.order);
  for (int i = 0; i < instruction.input_count(); ++i)
    text += fmt::format(" v{}", instruction.inputs[i]);
  if (instruction.has_operand()) text += fmt::format(" #{}", instruction.operand);
  if (step == kConstant) text += " " + constant_text(instruction);
  return fmt::format("{} : {}", text, name_of(instruction.type));
}

std::string body_text(const Kernel& kernel) {
  using Text = std::string;
  return match(
      kernel.body,
      [](const kernel::Nest& nest) {
        Text roles;
        for (const Role role : nest.roles) roles += "bmnk"[static_cast<std::size_t>(role)];
        Text kind = nest.product ? "product" : nest.scatters ? "scatter" : "nest";
        if (nest.combine) kind += fmt::format(".{}", info(*nest.combine).name);
        return fmt::format("{} {} {}", kind, roles, to_string(nest.space));
      },
      [](const kernel::Attention& attention) {
        return fmt::format("attention {} {}", kAttentionDims.substr(0, attention.space.size()),
                           to_string(attention.space));
      },
      [](const kernel::Claimed& claimed) {
        return fmt::format("claimed({}) {}", printable(claimed.call->label()),
                           to_string(claimed.rows));
      },
      [](const kernel::Lookup& lookup) -> Text {
        return lookup.takes_mean ? "lookup.mean" : "lookup.sum";
      },
      [](const kernel::Collective& collective) {
        return fmt::format("{}(groups {})", name_of(collective.kind), collective.grouping);
      },
      [](const kernel::RowAdd&) -> Text { return "row_add"; },
      [](const kernel::Copy&) -> Text { return "copy"; },
      [](const kernel::Loop& loop) {
        return fmt::format("loop {} < {}{}", to_string(loop.iteration),
                           loop.count ? fmt::to_string(*loop.count) : "#0",
                           loop.has_condition ? ", while the last operand holds" : "");
      },
      [](const kernel::If&) -> Text { return "if"; },
      [](const kernel::Else&) -> Text { return "else"; },
      [](const kernel::End&) -> Text { return "end"; });
}

std::string operand_text(const KernelOperand& operand, const KernelProgram& program) {
  constexpr std::array kUseNames = {"A",    "B",     "sums",    "indices", "gather",
                                    "load", "store", "control", "source"};
  std::string text = fmt::format("{} {}", kUseNames.at(static_cast<std::size_t>(operand.use)),
                                 name_of(operand.type));
  if (operand.array < 0) return text;
  const std::string& name = program.arrays[operand.array].name;
  return fmt::format("{} @{} {}{}", text, operand.array, to_string(operand.view),
                     name.empty() ? "" : "  ; " + printable(name));
}

}  // namespace

std::string to_string(const KernelProgram& program) {
  std::string text, indent = "  ";
  for (std::size_t position = 0; position < program.kernels.size(); ++position) {
    const Kernel& kernel = program.kernels[position];
    if (kernel.is<kernel::Else, kernel::End>()) indent.resize(indent.size() - 2);
    text += fmt::format("{}kernel {}{}: {}  ;", indent, position, kernel.is_live ? " (live)" : "",
                        body_text(kernel));
    for (const int origin : kernel.origins) text += " " + printable(program.origins[origin].name);
    text += "\n";
    for (std::size_t i = 0; i < kernel.operands.size(); ++i)
      text += fmt::format("{}  #{} {}\n", indent, i, operand_text(kernel.operands[i], program));
    const auto* nest = kernel.as<kernel::Nest>();
    for (std::size_t i = 0; nest != nullptr && i < nest->prologue.size(); ++i)
      text += fmt::format("{}  before: v{} = {}\n", indent, i, instruction_text(nest->prologue[i]));
    for (std::size_t i = 0; nest != nullptr && i < nest->program.size(); ++i)
      text += fmt::format("{}  v{} = {}\n", indent, i, instruction_text(nest->program[i]));
    if (kernel.opens_region() || kernel.is<kernel::Else>()) indent += "  ";
  }
  return text;
}

}  // namespace tvp
