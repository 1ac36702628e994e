#pragma once

#include <cstdint>

#include "models/numerics/cell_rules.h"

namespace tvp {

// A binary format of at most 32 bits, with subnormals.
struct FloatFormat {
  int exponent_bits, fraction_bits;
  bool has_infinity = true;

  constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  bool operator==(const FloatFormat&) const = default;

  double decode(std::uint32_t pattern) const;
  // A NaN has all its bits set but the sign, as on NVIDIA's chips.
  std::uint32_t encode(double value, Rounding rounding = Rounding::kNearestEven,
                       bool saturates = false) const;
  double rounded(double value, Rounding rounding = Rounding::kNearestEven) const {
    return decode(encode(value, rounding));
  }
};

namespace formats {
inline constexpr FloatFormat kFp32 = {8, 23}, kTf32 = {8, 10}, kBf16 = {8, 7}, kFp16 = {5, 10},
                             kE5m2 = {5, 2}, kE4m3 = {4, 3, false};
}

// a + b, with the last bit set if that is inexact, so that rounding it to any format above gives
// what rounding the exact sum would.
double sum_rounded_to_odd(double a, double b);

}  // namespace tvp
