#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tvp {

// The values are part of the command encoding. The chip stores neither kF16 nor kF64.
enum class ElementType : std::uint8_t {
  kF32,
  kBf16,
  kF16,
  kF64,
  kBool,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF8,  // E4M3; only the MXU takes it
};

struct ElementTypeInfo {
  std::string_view name;
  std::int64_t bytes;
  char kind;  // as NumPy has it: f, b, i or u
};

inline constexpr auto kElementTypes = std::to_array<ElementTypeInfo>({
    {"float32", 4, 'f'},
    {"bfloat16", 2, 'f'},
    {"float16", 2, 'f'},
    {"float64", 8, 'f'},
    {"bool", 1, 'b'},
    {"int8", 1, 'i'},
    {"uint8", 1, 'u'},
    {"int16", 2, 'i'},
    {"uint16", 2, 'u'},
    {"int32", 4, 'i'},
    {"uint32", 4, 'u'},
    {"int64", 8, 'i'},
    {"uint64", 8, 'u'},
    {"float8", 1, 'f'},
});

constexpr const ElementTypeInfo& info(ElementType type) {
  return kElementTypes.at(static_cast<std::size_t>(type));
}
constexpr std::string_view name_of(ElementType type) { return info(type).name; }
constexpr std::int64_t size_of(ElementType type) { return info(type).bytes; }
constexpr bool is_float(ElementType type) { return info(type).kind == 'f'; }
constexpr bool is_signed_integer(ElementType type) { return info(type).kind == 'i'; }

// The range of an integer or bool type. uint64's highest comes back as its bit pattern, -1.
constexpr std::int64_t highest_integer(ElementType type) {
  if (type == ElementType::kBool) return 1;
  const auto unused_bits = 64 - 8 * size_of(type) + (is_signed_integer(type) ? 1 : 0);
  return static_cast<std::int64_t>(~std::uint64_t{0} >> unused_bits);
}
constexpr std::int64_t lowest_integer(ElementType type) {
  return is_signed_integer(type) ? ~highest_integer(type) : 0;
}

constexpr std::optional<ElementType> element_type_named(std::string_view name) {
  for (std::size_t i = 0; i < kElementTypes.size(); ++i) {
    if (kElementTypes[i].name == name) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

}  // namespace tvp
