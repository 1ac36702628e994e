#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "models/numerics/small_floats.h"

namespace tvp::gpu {

// clang-format off
enum class Type : std::uint8_t {
  kPred, kB8, kB16, kB32, kB64, kU4, kU8, kU16, kU32, kU64, kS4, kS8, kS16, kS32, kS64, kE4m3, kE5m2,
  kF16, kBf16, kTf32, kF32, kF64, kE4m3x2, kE5m2x2, kF16x2, kBf16x2, kU16x2, kS16x2
};
// clang-format on

struct TypeInfo {
  std::string_view name;
  int bits;
  char kind;  // p, b, u, s or f
  FloatFormat format = {};
  std::optional<Type> half = std::nullopt;  // of a packed pair
};

inline constexpr auto kTypes = std::to_array<TypeInfo>({
    {"pred", 1, 'p'},
    {"b8", 8, 'b'},
    {"b16", 16, 'b'},
    {"b32", 32, 'b'},
    {"b64", 64, 'b'},
    {"u4", 4, 'u'},
    {"u8", 8, 'u'},
    {"u16", 16, 'u'},
    {"u32", 32, 'u'},
    {"u64", 64, 'u'},
    {"s4", 4, 's'},
    {"s8", 8, 's'},
    {"s16", 16, 's'},
    {"s32", 32, 's'},
    {"s64", 64, 's'},
    {"e4m3", 8, 'f', formats::kE4m3},
    {"e5m2", 8, 'f', formats::kE5m2},
    {"f16", 16, 'f', formats::kFp16},
    {"bf16", 16, 'f', formats::kBf16},
    {"tf32", 32, 'f', formats::kTf32},
    {"f32", 32, 'f', formats::kFp32},
    {"f64", 64, 'f'},
    {"e4m3x2", 16, 'f', {}, Type::kE4m3},
    {"e5m2x2", 16, 'f', {}, Type::kE5m2},
    {"f16x2", 32, 'f', {}, Type::kF16},
    {"bf16x2", 32, 'f', {}, Type::kBf16},
    {"u16x2", 32, 'u', {}, Type::kU16},
    {"s16x2", 32, 's', {}, Type::kS16},
});

constexpr const TypeInfo& about(Type type) { return kTypes[static_cast<std::size_t>(type)]; }
constexpr int bits_of(Type type) { return about(type).bits; }
constexpr bool is_real(Type type) { return about(type).kind == 'f'; }
constexpr bool is_signed(Type type) { return about(type).kind == 's'; }
constexpr bool is_whole(Type type) { return is_signed(type) || about(type).kind == 'u'; }
// Of a pair, or the type itself.
constexpr Type element_of(Type type) { return about(type).half.value_or(type); }

constexpr std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

// The low bits of `value`, with zeros or the sign above them.
constexpr std::uint64_t extended(std::uint64_t value, int bits, bool has_sign) {
  const std::uint64_t high = value << (64 - bits);
  return has_sign ? static_cast<std::uint64_t>(static_cast<std::int64_t>(high) >> (64 - bits))
                  : high >> (64 - bits);
}
constexpr std::uint64_t extended(std::uint64_t value, Type type) {
  return extended(value, bits_of(type), is_signed(type));
}

enum class Space : std::uint8_t { kGeneric, kGlobal, kShared, kLocal, kConst, kParam, kReg };
inline constexpr auto kSpaceNames = std::to_array<std::string_view>(
    {"generic", "global", "shared", "local", "const", "param", "reg"});

}  // namespace tvp::gpu
