#include "compiler/listing.h"

#include <fmt/format.h>

#include <unordered_map>

#include "compiler/ir/tensor/attention.h"
#include "models/isa/address_map.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::array kPrimitiveNames = {
    "input",  "constant", "map",       "reduce",    "scan",      "contract",     "gather",
    "concat", "lookup",   "attention", "allgather", "allreduce", "reducescatter"};
constexpr std::array kUseNames = {"A", "B", "sums", "indices", "gather", "load", "store"};
constexpr std::array kStepNames = {"load",    "store", "constant", "",
                                   "reduce.", "scan.", "broadcast"};
constexpr std::string_view kRoleLetters = "bmnk";

std::string describe(const View& view) {
  std::string text = "strides " + to_string(view.strides);
  if (view.offset != 0) text += fmt::format(" from {}", view.offset);
  for (const Window& window : view.windows) {
    text +=
        fmt::format(" window({}{:+} of {})", to_string(window.steps), window.start, window.size);
  }
  return text;
}

std::string describe_address(std::uint64_t address) {
  if (address >= isa::kHbm) return fmt::format("hbm+{:#x}", address - isa::kHbm);
  if (address >= isa::kCoreWindows) {
    return fmt::format("core{}.{}", (address - isa::kCoreWindows) / isa::kCoreWindowSize,
                       describe_address(address % isa::kCoreWindowSize));
  }
  if (address >= isa::kCmem) return fmt::format("cmem+{:#x}", address - isa::kCmem);
  return fmt::format("vmem+{:#x}", address - isa::kVmem);
}

std::string describe(const isa::VectorInstruction& instruction) {
  using enum isa::VectorStep;
  const isa::VectorStep step = instruction.step;
  std::string text = kStepNames.at(static_cast<std::size_t>(step));
  if (step == kMap || step == kReduce || step == kScan) text += info(instruction.op).name;
  for (int i = 0; i < isa::input_count(instruction); ++i)
    text += fmt::format(" v{}", instruction.inputs[i]);
  if (step == kLoad || step == kStore) text += fmt::format(" #{}", instruction.immediate);
  if (step == kConstant) {
    text += instruction.type == ElementType::kF64
                ? fmt::format(" {}", load_unaligned<double>(&instruction.immediate))
            : is_float(instruction.type)
                ? fmt::format(" {}", load_unaligned<float>(&instruction.immediate))
                : fmt::format(" {}", static_cast<std::int64_t>(instruction.immediate));
  }
  return fmt::format("{} : {}", text, name_of(instruction.type));
}

std::string describe(const Kernel& kernel, const KernelSchedule& schedule,
                     const std::vector<Array>& arrays, const ChipConfig& chip) {
  std::string roles;
  for (const isa::Role role : kernel.roles) roles += kRoleLetters[static_cast<std::size_t>(role)];
  const TileGrid grid(kernel, schedule.tiling, static_cast<std::int64_t>(chip.cores));
  std::string text =
      fmt::format("  loops {} {}, tile {}: {} tiles on {} cores", roles, to_string(kernel.space),
                  to_string(schedule.tiling.tile), grid.tiles, grid.cores);
  if (kernel.product) {
    text += fmt::format(", {} k steps, MXUs split {}", grid.k_steps,
                        to_string(schedule.tiling.mxu_parts));
  }
  for (std::size_t i = 0; i < kernel.operands.size(); ++i) {
    const KernelOperand& operand = kernel.operands[i];
    const TileBuffers& buffers = schedule.buffers[i];
    text += fmt::format("\n  #{} {} {}", i, kUseNames.at(static_cast<std::size_t>(operand.use)),
                        name_of(operand.type));
    if (operand.array >= 0) {
      text += fmt::format(" at {}, {}", describe_address(arrays[operand.array].address),
                          describe(operand.view));
    }
    text += buffers.count == 0 ? ", in place"
                               : fmt::format(", {} x {} at vmem+{:#x}", buffers.count,
                                             format_bytes(buffers.bytes), buffers.offset);
  }
  for (std::size_t i = 0; i < kernel.program.size(); ++i) {
    text += fmt::format("\n    v{} = {}", i, describe(kernel.program[i]));
  }
  return text;
}

}  // namespace

std::string list_graph(const Graph& graph) {
  std::string text = "graph\n";
  std::unordered_map<const Node*, std::size_t> numbers;
  for (const Node* node : graph.needed_nodes()) {
    const std::size_t number = numbers.emplace(node, numbers.size()).first->second;
    const bool has_op = node->primitive >= Primitive::kMap && node->primitive <= Primitive::kScan;
    text += fmt::format("  %{} = {}{}{} {}{}", number,
                        kPrimitiveNames.at(static_cast<std::size_t>(node->primitive)),
                        has_op ? "." : "", has_op ? info(node->op).name : "", name_of(node->type),
                        to_string(node->space));
    for (const Value& input : node->inputs)
      text += fmt::format(", %{} {}", numbers.at(input.node), describe(input.view));
    text += fmt::format(
        "  ; {}\n", printable(node->name.empty() ? graph.origin(node->origin).name : node->name));
  }
  return text;
}

std::string list_kernels(const Graph& graph, const KernelList& list,
                         const std::vector<KernelSchedule>& schedules, const ChipConfig& chip) {
  std::string text;
  for (const Lookup& lookup : list.lookups) {
    text += fmt::format(
        "lookup{}: {}\n  {} bags of {} rows, {} wide; from before kernel {}, to {}\n",
        lookup.is_live ? " (live)" : "", printable(graph.origin(lookup.origins[0]).name),
        lookup.bags, lookup.ids_count / lookup.bags, lookup.width, lookup.after_kernel + 1,
        describe_address(list.arrays[lookup.result].address));
  }
  for (std::size_t i = 0; i < list.kernels.size(); ++i) {
    const Kernel& kernel = list.kernels[i];
    text += fmt::format("kernel {}{}:", i, kernel.is_live ? " (live)" : "");
    for (const int origin : kernel.origins) text += " " + printable(graph.origin(origin).name);
    text += fmt::format(
        "\n{}\n",
        kernel.has_loops() ? describe(kernel, schedules[i], list.arrays, chip)
        : kernel.attention != nullptr
            ? fmt::format("  attention {} {}, tile {}", kAttentionDims, to_string(kernel.space),
                          to_string(schedules[i].tiling.tile))
            : fmt::format("  {} from {} to {}", kernel.is_preload ? "preload" : "collective",
                          describe_address(list.arrays[kernel.operands[0].array].address),
                          describe_address(list.arrays[kernel.operands[1].array].address)));
  }
  return text;
}

}  // namespace tvp
