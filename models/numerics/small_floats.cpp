#include "models/numerics/small_floats.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tvp {
namespace {

std::uint32_t magnitude_mask(FloatFormat format) { return (1U << (format.bits() - 1)) - 1; }

std::uint32_t largest_pattern(FloatFormat format) {
  return magnitude_mask(format) - (format.has_infinity ? 1U << format.fraction_bits : 1);
}

double two_to_the(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

}  // namespace

double FloatFormat::decode(std::uint32_t pattern) const {
  const std::uint32_t magnitude = pattern & magnitude_mask(*this);
  const double sign = (pattern >> (bits() - 1) & 1) != 0 ? -1 : 1;
  if (magnitude > largest_pattern(*this))
    return has_infinity && magnitude == largest_pattern(*this) + 1 ? sign * HUGE_VAL : std::nan("");
  const std::uint32_t binades = std::max(magnitude >> fraction_bits, 1U) - 1;
  return sign * (magnitude - (binades << fraction_bits)) *
         two_to_the(static_cast<int>(binades) + least_exponent() - fraction_bits);
}

std::uint32_t FloatFormat::encode(double value, Rounding rounding, bool saturates) const {
  using enum Rounding;
  if (std::isnan(value)) return magnitude_mask(*this);
  const bool is_negative = std::signbit(value);
  const std::uint32_t sign = is_negative ? magnitude_mask(*this) + 1 : 0;
  const std::uint32_t largest = largest_pattern(*this);
  if (std::isinf(value)) return sign | (largest + (saturates ? 0 : 1));

  const double magnitude = std::min(std::fabs(value), 0x1p200);
  const int exponent = std::max(
      static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023, least_exponent());
  const double scaled = magnitude * two_to_the(fraction_bits - exponent);
  const auto whole = static_cast<std::uint32_t>(scaled);
  const double rest = scaled - whole;
  const bool is_nearest = rounding == kNearestEven || rounding == kNearestAway;
  const bool is_outward = rounding == (is_negative ? kTowardNegative : kTowardPositive);
  const bool goes_up =
      is_nearest ? rest > 0.5 || (rest == 0.5 && (rounding == kNearestAway || whole % 2 == 1))
                 : rest > 0 && (is_outward || (rounding == kToOdd && whole % 2 == 0));
  const std::uint64_t pattern =
      (static_cast<std::uint64_t>(exponent - least_exponent()) << fraction_bits) + whole +
      (goes_up ? 1 : 0);
  if (pattern <= largest) return sign | static_cast<std::uint32_t>(pattern);
  return sign | (largest + (!saturates && (is_nearest || is_outward) ? 1 : 0));
}

double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double error = (a - (sum - from_b)) + (b - from_b);
  if (!std::isfinite(sum) || error == 0 || std::bit_cast<std::uint64_t>(sum) % 2 == 1) return sum;
  return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

}  // namespace tvp
