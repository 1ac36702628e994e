#include "tools/workload/kernel_arguments.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "models/numerics/element_type.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

using BufferAddresses = std::map<std::string, std::uint64_t>;

// PTX calls every integer unsigned, so either reading of its bits will do.
std::optional<std::uint64_t> whole_argument(const std::string& text, int bits) {
  const bool is_negative = text.starts_with('-');
  const std::optional<std::uint64_t> magnitude =
      text == "true" || text == "false"
          ? text == "true"
          : parse_address(replaced(text.substr(is_negative ? 1 : 0), "_", ""));
  if (!magnitude) return std::nullopt;
  require(is_negative ? *magnitude <= bit(bits - 1)
                      : *magnitude == gpu::extended(*magnitude, bits, false),
          "{} does not fit in {} bits", text, bits);
  return is_negative ? -*magnitude : *magnitude;
}

std::uint64_t argument_bits(const YAML::Node& node, gpu::Type type,
                            const BufferAddresses& addresses) {
  require(node.IsScalar(), "it takes one number, or a buffer's name");
  const int bits = gpu::bits_of(type);
  if (const auto buffer = addresses.find(std::string(trimmed(node.Scalar())));
      buffer != addresses.end()) {
    require(bits == 64 && !is_real(type), "'{}' is a buffer, and this is no pointer",
            buffer->first);
    return buffer->second;
  }
  const std::string text =
      replaced(replaced(replaced(word_of(node), ".inf", "inf"), ".nan", "nan"), "+", "");
  if (const std::optional<std::uint64_t> whole =
          is_real(type) ? std::nullopt : whole_argument(text, bits))
    return *whole;
  double value = 0;
  const std::string_view digits = std::string_view(text).substr(
      0, text.size() - (text.ends_with('f') && !text.ends_with("inf") ? 1 : 0));
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value);
  std::vector<std::string> names;
  for (const auto& [name, address] : addresses) names.push_back(name);
  require(error == std::errc() && stop == digits.end(),
          "'{}' is neither a number nor one of the buffers: {}", node.Scalar(),
          fmt::join(names, ", "));
  require(!is_whole(type) && bits >= 16 && !about(type).half,
          "'{}' is not written as a whole number", node.Scalar());
  if (bits == 64) return std::bit_cast<std::uint64_t>(value);
  const FloatFormat format = is_real(type) ? about(type).format
                             : bits == 32  ? formats::kFp32
                                           : formats::kFp16;
  require(!std::isfinite(value) || std::isfinite(format.rounded(value)),
          "{} is too large for {} bits", text, bits);
  return format.encode(value);
}

gpu::Type field_type(const std::string& name) {
  const std::optional<ElementType> type = element_type_named(name);
  require(type.has_value() && type != ElementType::kF8,
          "'{}' is not a type, as float32 or int64 are", name);
  const char kind = info(*type).kind == 'i'   ? 's'
                    : info(*type).kind == 'b' ? 'u'
                                              : info(*type).kind;
  return gpu::type_named(
             fmt::format("{}{}{}", type == ElementType::kBf16 ? "b" : "", kind, 8 * size_of(*type)))
      .value();
}

struct Packed {
  std::vector<std::byte> bytes;
  std::uint64_t align = 1;
};

// A struct's fields follow each other, each aligned to its widest member.
Packed packed_field(const YAML::Node& field, const BufferAddresses& addresses, int depth = 0) {
  constexpr int kDeepest = 8;
  constexpr std::size_t kLargest = 32 * kKiB;
  Packed whole;
  if (!field.IsSequence()) {
    const bool is_typed = field.IsMap() && field.size() == 1;
    require(is_typed || addresses.contains(field.Scalar()),
            "it is a struct, so give each field with its type, as in [{{int32: 4}}, {{bfloat16: "
            "0.5}}, x]");
    const gpu::Type type = is_typed ? field_type(word_of(field.begin()->first)) : gpu::Type::kU64;
    const std::uint64_t bits =
        argument_bits(is_typed ? field.begin()->second : field, type, addresses);
    const auto own = std::as_bytes(std::span(&bits, 1)).first(gpu::bits_of(type) / 8);
    return {{own.begin(), own.end()}, own.size()};
  }
  for (const YAML::Node& member : field) {
    require(depth < kDeepest && whole.bytes.size() < kLargest,
            "a struct may nest {} deep, and take {} bytes", kDeepest, kLargest);
    const Packed part = packed_field(member, addresses, depth + 1);
    whole.bytes.resize(round_up(whole.bytes.size(), part.align));
    std::ranges::copy(part.bytes, std::back_inserter(whole.bytes));
    whole.align = std::max(whole.align, part.align);
  }
  whole.bytes.resize(round_up(whole.bytes.size(), whole.align));
  return whole;
}

void pack_struct(const YAML::Node& fields, std::span<std::byte> out, std::uint64_t align,
                 const BufferAddresses& addresses) {
  const std::vector<std::byte> bytes = packed_field(fields, addresses).bytes;
  require(bytes.size() <= out.size() && round_up(bytes.size(), align) >= out.size(),
          "its fields take {} bytes, and it has {}", bytes.size(), out.size());
  std::ranges::copy(bytes, out.begin());
}

// PTX does not tell a half from other structs of two bytes, but what the kernel computes with does.
bool uses_only_fp16(const gpu::Kernel& kernel) {
  const auto uses = [&](std::string_view type) {
    return std::ranges::any_of(kernel.code, [&](const gpu::Instruction& instruction) {
      return instruction.text.find(type) != std::string::npos;
    });
  };
  return uses(".f16") && !uses(".bf16");
}

}  // namespace

std::vector<std::byte> pack_arguments(const YAML::Node& args, const gpu::Kernel& kernel,
                                      const BufferAddresses& addresses) {
  std::vector<std::string> types;
  for (const auto& [variable, offset] : kernel.parameters)
    types.push_back(fmt::format(".{}{}", about(variable.type).name,
                                variable.is_array ? fmt::format("[{}]", variable.elements) : ""));
  require(args.IsSequence() || args.IsNull(), "args takes a list");
  require(args.size() == types.size(), "{} takes {} arguments ({}), and args has {}", kernel.name,
          types.size(), fmt::join(types, ", "), args.size());
  std::vector<std::byte> packed(round_up(kernel.parameter_bytes, 4) + 4);
  for (std::size_t i = 0; i < types.size(); ++i) {
    const gpu::Variable& variable = kernel.parameters[i].variable;
    const std::span out = std::span(packed).subspan(kernel.parameters[i].offset, variable.bytes());
    in_context(fmt::format("argument {} ({})", i + 1, types[i]), [&] {
      const bool is_half =
          variable.is_array && out.size() == 2 && args[i].IsScalar() && uses_only_fp16(kernel);
      if (variable.is_array && !is_half)
        return pack_struct(args[i], out, variable.align, addresses);
      const std::uint64_t bits =
          argument_bits(args[i], is_half ? gpu::Type::kF16 : variable.type, addresses);
      std::memcpy(out.data(), &bits, out.size());
    });
  }
  return packed;
}

}  // namespace tvp
