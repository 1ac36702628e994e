#include <algorithm>

#include "models/gpu/ptx/constants.h"
#include "models/gpu/ptx/kernel.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kConstantBytes = 64 * kKiB;
constexpr std::uint64_t kMostGlobalVariables = kSlots / 2;
constexpr std::uint64_t kMostInitialBytes = 512 * kMiB;

std::uint64_t initial_address(ModuleImage& image, const InitialValue& initial) {
  const Operand& value = initial.value;
  if (const auto function = image.functions.find(value.name); function != image.functions.end()) {
    require(value.value == 0, "a function's address takes no offset");
    image.pointed_to.insert(function->second);
    return ModuleImage::function_address(function->second);
  }
  const auto found = image.variables.find(value.name);
  require(found != image.variables.end() && found->second.address != 0,
          "'{}' is not a function, or a .global or .const variable", value.name);
  require(!image.undefined.contains(value.name), "{} is .extern, and this file does not define it",
          value.name);
  const auto [variable, address] = found->second;
  return value.value + (variable->space == Space::kConst && !initial.is_generic
                            ? offset_in_slot(address)
                            : address);
}

std::uint64_t initial_bits(ModuleImage& image, const InitialValue& initial, Type type) {
  const bool is_address = initial.value.kind == Operand::Kind::kName;
  if (!is_address && !initial.byte) return literal_bits(initial.value, type);
  require(!is_real(type), "an address or a mask cannot initialise a .{}", about(type).name);
  const std::uint64_t bits =
      is_address ? initial_address(image, initial) : literal_bits(initial.value, Type::kU64);
  if (initial.byte) return bits >> 8 * *initial.byte & 0xFF;
  require(bits == extended(bits, bits_of(type), false), "the address of {} does not fit in a .{}",
          initial.value.name, about(type).name);
  return bits;
}

// Up to the last element that has a value.
std::uint64_t initial_size(const Variable& variable) {
  return variable.initial.empty()
             ? 0
             : (variable.initial.back().element + 1) * bits_of(variable.type) / 8;
}

void write_initial(ModuleImage& image, const Variable& variable, std::byte* bytes) {
  const std::size_t size = bits_of(variable.type) / 8;
  in_context(fmt::format("{}:{}: {}", image.module.file, variable.line, variable.name), [&] {
    for (const InitialValue& initial : variable.initial) {
      const std::uint64_t bits = initial_bits(image, initial, variable.type);
      std::memcpy(bytes + initial.element * size, &bits, size);
    }
  });
}

// One for each name: an .extern declaration counts only if there is no other.
std::vector<const Variable*> distinct_variables(const Module& module) {
  std::set<std::string_view> names;
  for (const Variable& variable : module.variables) {
    require(variable.is_extern || names.insert(variable.name).second, "{}:{}: {} is declared twice",
            module.file, variable.line, variable.name);
  }
  std::vector<const Variable*> variables;
  for (const Variable& variable : module.variables) {
    if (!variable.is_extern || names.insert(variable.name).second) variables.push_back(&variable);
  }
  return variables;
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
      if (statement.text.starts_with("call")) continue;
      for (const Operand& operand : statement.operands) {
        const auto named = image.functions.find(operand.name);
        if (named != image.functions.end()) image.pointed_to.insert(named->second);
      }
    }
  }
}

}  // namespace

ModuleImage::ModuleImage(const Module& module)
    : module(module), buffers{{"constant memory", kConstSlot}} {
  find_functions(*this);
  const std::vector<const Variable*> distinct = distinct_variables(module);
  std::uint64_t initial_bytes = 0;
  for (const Variable* variable : distinct) {
    const std::string place = fmt::format("{}:{}", module.file, variable->line);
    std::uint64_t address = 0;
    if (variable->space == Space::kConst) {
      const std::uint64_t offset = round_up(buffers[0].bytes, variable->align);
      address = slot_address(kConstSlot) + offset;
      buffers[0].bytes = offset + variable->bytes();
      require(buffers[0].bytes <= kConstantBytes, "{}: the constants take more than {}", place,
              format_bytes(kConstantBytes));
    } else if (variable->space == Space::kGlobal) {
      require(buffers.size() <= kMostGlobalVariables, "{}: a file may have {} .global variables",
              place, kMostGlobalVariables);
      address = slot_address(next_slot);
      buffers.push_back({variable->name, next_slot++, variable->bytes(), {}, variable->is_managed});
    }
    initial_bytes += initial_size(*variable);
    require(initial_bytes <= kMostInitialBytes, "{}: a file's initial values may span {}", place,
            format_bytes(kMostInitialBytes));
    variables.emplace(variable->name, Placed{variable, address});
    if (variable->is_extern && address != 0) undefined.insert(variable->name);
  }
  std::vector<std::byte> constants(buffers[0].bytes);
  std::size_t global = 1;
  for (const Variable* variable : distinct) {
    if (variable->space == Space::kConst)
      write_initial(*this, *variable,
                    constants.data() + offset_in_slot(variables.at(variable->name).address));
    if (variable->space != Space::kGlobal) continue;
    std::vector<std::byte> bytes(initial_size(*variable));
    write_initial(*this, *variable, bytes.data());
    buffers[global++].initial = SharedBytes::adopt(std::move(bytes));
  }
  buffers[0].initial = SharedBytes::adopt(std::move(constants));
}

}  // namespace tvp::gpu
