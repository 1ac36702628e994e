#include "runtime/files/memory_files.h"

#include <cmath>

#include "compiler/program/program_inputs.h"
#include "platforms/program_fit.h"
#include "platforms/quantity.h"
#include "runtime/files/npy.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::string_view kPlaceForm =
    "write it as [chipN.][coreN.]SYMBOL[+OFFSET][:TYPE][:SIZE]=FILE, or with an address such as "
    "0x80001000";

bool has_extension(const MemoryFile& memory, std::string_view extension) {
  return lower_case(memory.file).ends_with(extension);
}

std::optional<std::uint64_t> take_prefix(std::string& name, std::string_view word) {
  const std::size_t dot = name.find('.');
  if (!name.starts_with(word) || dot == std::string::npos) return std::nullopt;
  const std::optional<std::uint64_t> number =
      parse_address(name.substr(word.size(), dot - word.size()));
  if (number) name.erase(0, dot + 1);
  return number;
}

std::optional<ElementType> type_called(const std::string& word) {
  return element_type_named(word == "bf16"                      ? "bfloat16"
                            : word == "fp32" || word == "float" ? "float32"
                                                                : word);
}

void take_size(const std::string& text, MemoryFile& memory) {
  if (!memory.type) {
    require(std::isdigit(static_cast<unsigned char>(text[0])) != 0,
            "'{}' is neither a size nor a type such as float32, bfloat16 or int32", text);
    const std::optional<std::uint64_t> plain = parse_address(text);
    const double bytes = plain ? static_cast<double>(*plain) : parse_quantity(text, Unit::kBytes);
    require(bytes >= 1 && bytes <= 0x1p48 && bytes == std::floor(bytes),
            "'{}' is not a number of bytes", text);
    memory.bytes = static_cast<std::uint64_t>(bytes);
    return;
  }
  for (const std::string& side : split(lower_case(text), 'x'))
    memory.shape.push_back(parse_integer(side).value_or(0));
  require(std::ranges::min(memory.shape) > 0, "'{}' is not a shape such as 64x32", text);
  memory.bytes = element_count(memory.shape) * size_of(*memory.type);
}

// `bytes` is left 0 if neither the symbol nor the argument gives a size.
MemoryFile parse_memory_file(const std::string& argument, const Program& program,
                             const ChipConfig& chip) {
  const std::size_t equals = argument.find('=');
  require(equals != std::string::npos && equals > 0 && equals + 1 < argument.size(), "{}",
          kPlaceForm);
  MemoryFile memory;
  memory.place = trimmed(argument.substr(0, equals));
  memory.file = argument.substr(equals + 1);
  const std::vector<std::string> fields = split(memory.place, ':');
  const std::vector<std::string> terms = split(fields.at(0), '+');
  require(terms.size() <= 2 && !terms.at(0).empty() && std::ranges::count(fields, "") == 0, "{}",
          kPlaceForm);
  std::string name = terms[0];
  memory.chip = take_prefix(name, "chip");
  memory.core = take_prefix(name, "core");
  require(memory.core.value_or(0) < chip.cores, "the chip has {} cores", chip.cores);

  const std::optional<std::uint64_t> address = parse_address(name);
  const Symbol symbol = address ? Symbol{"", *address} : program.symbols.named(name);
  memory.symbol = name;
  const std::optional<std::uint64_t> offset = terms.size() == 2 ? parse_address(terms[1]) : 0;
  require(offset && (symbol.size == 0 || *offset < symbol.size), "'{}' is not an offset inside it",
          terms.back());
  memory.address = symbol.address + *offset;
  const std::uint64_t room = symbol.size == 0 ? 0 : symbol.size - *offset;
  memory.bytes = room;

  std::size_t next = 1;
  if (next < fields.size()) memory.type = type_called(lower_case(fields[next]));
  next += memory.type ? 1 : 0;
  if (next < fields.size()) take_size(fields[next++], memory);
  require(next == fields.size(), "{}", kPlaceForm);
  require(room == 0 || memory.bytes <= room, "that is {} bytes, and the symbol has {}",
          memory.bytes, room);
  return memory;
}

// `form` says in which type the bytes are, for messages.
MemoryFile with_contents(MemoryFile input, const SharedBytes& contents, const std::string& form,
                         const ChipConfig& chip, std::vector<std::string>& notes) {
  const std::uint64_t size = contents.size();
  require(input.bytes == 0 || size <= input.bytes,
          "the file has {} bytes{}, and there is room for {}", size, form, input.bytes);
  if (size < input.bytes)
    notes.push_back(fmt::format("{} has {} bytes{}, and fills only part of the {} at {}",
                                input.file, size, form, input.bytes, input.place));
  input.bytes = size;
  input.contents = contents;
  check_in_memory(input.address, size, chip);
  return input;
}

MemoryFile with_tensor(const MemoryFile& input, const Tensor& given, const ChipConfig& chip,
                       std::vector<std::string>& notes) {
  const ElementType type = input.type.value_or(given.type);
  return with_contents(input, as_declared(given, type, input.place).bytes,
                       fmt::format(" as {} (SYMBOL:TYPE converts it)", name_of(type)), chip, notes);
}

}  // namespace

MemoryFile read_memory_input(const std::string& argument, const Program& program,
                             const ChipConfig& chip, std::vector<std::string>& notes) {
  return in_context("--input " + argument, [&] {
    const MemoryFile input = parse_memory_file(argument, program, chip);
    const bool is_tensor =
        has_extension(input, ".npy") || has_extension(input, ".npz") || has_extension(input, ".pb");
    return is_tensor ? with_tensor(input, read_tensor_file(input.file, input.symbol), chip, notes)
                     : with_contents(input, map_file(input.file), "", chip, notes);
  });
}

MemoryFile place_memory_input(const std::string& place, const Tensor& tensor,
                              const Program& program, const ChipConfig& chip,
                              std::vector<std::string>& notes) {
  return in_context(fmt::format("input '{}'", place), [&] {
    return with_tensor(parse_memory_file(place + "=the tensor", program, chip), tensor, chip,
                       notes);
  });
}

MemoryFile plan_memory_dump(const std::string& argument, const Program& program,
                            const ChipConfig& chip) {
  return in_context("--dump " + argument, [&] {
    MemoryFile dump = parse_memory_file(argument, program, chip);
    require(!has_extension(dump, ".npz"), "a dump is one array; call its file .npy");
    require(dump.bytes > 0, "its size is not known; add it, as in {}:256={}", dump.place,
            dump.file);
    check_in_memory(dump.address, dump.bytes, chip);
    const ElementType type = dump.type.value_or(ElementType::kU8);
    dump.type = type;
    require(dump.bytes % size_of(type) == 0, "{} bytes are no whole number of {}", dump.bytes,
            name_of(type));
    if (dump.shape.empty()) dump.shape = {static_cast<std::int64_t>(dump.bytes) / size_of(type)};
    return dump;
  });
}

void write_memory_dump(const MemoryFile& dump, const SharedBytes& bytes, std::ostream& out) {
  has_extension(dump, ".npy") ? write_npy({dump.type.value(), dump.shape, bytes}, out)
                              : write_bytes(out, bytes.span());
}

}  // namespace tvp
