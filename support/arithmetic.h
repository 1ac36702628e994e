#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace tvp {

using Cycles = std::uint64_t;
inline constexpr Cycles kNever = std::numeric_limits<Cycles>::max();

inline constexpr std::uint64_t kKiB = std::uint64_t{1} << 10;
inline constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;

template <class T>
constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

template <class T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

constexpr std::uint64_t bit(std::uint64_t position) { return std::uint64_t{1} << position; }

// Whether [offset, offset + length) lies inside [0, size), even when the sum would overflow.
constexpr bool fits(std::uint64_t offset, std::uint64_t length, std::uint64_t size) {
  return offset <= size && length <= size - offset;
}

// 2^64 over the golden ratio. A product with it scatters keys over its high bits.
inline constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

}  // namespace tvp
