#include <algorithm>

#include "models/gpu/ptx/kernel.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kConstantBytes = 64 * kKiB;
constexpr std::uint64_t kMostGlobalVariables = kSlots / 2;

std::uint64_t initial_value(ModuleImage& image, const Operand& value, Type type) {
  if (value.kind != Operand::Kind::kName) return literal_bits(value, type);
  if (const auto function = image.functions.find(value.name); function != image.functions.end()) {
    image.pointed_to.insert(function->second);
    return ModuleImage::function_address(function->second);
  }
  const auto found = image.variables.find(value.name);
  require(found != image.variables.end() && found->second.address != 0,
          "'{}' is not a function, or a .global or .const variable", value.name);
  const auto [variable, address] = found->second;
  return value.value + (variable->space == Space::kConst && !value.is_generic
                            ? offset_in_slot(address)
                            : address);
}

void write_initial(ModuleImage& image, const Variable& variable, std::byte* bytes) {
  in_context(fmt::format("{}:{}: {}", image.module.file, variable.line, variable.name), [&] {
    for (const Operand& value : variable.initial) {
      const std::uint64_t bits = initial_value(image, value, variable.type);
      std::memcpy(bytes, &bits, bits_of(variable.type) / 8);
      bytes += bits_of(variable.type) / 8;
    }
  });
}

void find_functions(ModuleImage& image) {
  const std::vector<Function>& functions = image.module.functions;
  for (std::uint32_t number = 0; number < functions.size(); ++number) {
    const Function& function = functions[number];
    std::uint32_t& known = image.functions.try_emplace(function.name, number).first->second;
    require(known == number || !function.has_body || !functions[known].has_body,
            "{}:{}: {} is defined twice", image.module.file, function.line, function.name);
    if (function.has_body) known = number;
  }
  for (const Function& function : functions) {
    for (const Statement& statement : function.body) {
      if (!statement.text.starts_with("mov.") || statement.operands.size() != 2) continue;
      const auto named = image.functions.find(statement.operands[1].name);
      if (named != image.functions.end()) image.pointed_to.insert(named->second);
    }
  }
}

}  // namespace

ModuleImage::ModuleImage(const Module& module)
    : module(module), buffers{{"constant memory", kConstSlot}} {
  find_functions(*this);
  for (const Variable& variable : module.variables) {
    const std::string place = fmt::format("{}:{}", module.file, variable.line);
    std::uint64_t address = 0;
    if (variable.space == Space::kConst) {
      const std::uint64_t offset = round_up(buffers[0].bytes, variable.align);
      address = slot_address(kConstSlot) + offset;
      buffers[0].bytes = offset + variable.bytes();
      require(buffers[0].bytes <= kConstantBytes, "{}: the constants take more than {}", place,
              format_bytes(kConstantBytes));
    } else if (variable.space == Space::kGlobal) {
      require(buffers.size() <= kMostGlobalVariables, "{}: a file may have {} .global variables",
              place, kMostGlobalVariables);
      address = slot_address(next_slot);
      buffers.push_back({variable.name, next_slot++, variable.bytes()});
    }
    require(variables.emplace(variable.name, Placed{&variable, address}).second,
            "{}: {} is declared twice", place, variable.name);
  }
  std::vector<std::byte> constants(buffers[0].bytes);
  std::size_t global = 1;
  for (const Variable& variable : module.variables) {
    if (variable.space == Space::kConst)
      write_initial(*this, variable,
                    constants.data() + offset_in_slot(variables.at(variable.name).address));
    if (variable.space != Space::kGlobal) continue;
    std::vector<std::byte> bytes(variable.initial.size() * bits_of(variable.type) / 8);
    write_initial(*this, variable, bytes.data());
    buffers[global++].initial = SharedBytes::adopt(std::move(bytes));
  }
  buffers[0].initial = SharedBytes::adopt(std::move(constants));
}

}  // namespace tvp::gpu
