// The scalar definitions, against arithmetic in double precision.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "models/numerics/float_formats.h"
#include "models/numerics/lane_math.h"

namespace tvp {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// To `bits` of precision, ties to even, with gradual underflow and overflow to infinity.
double rounded(double value, int bits, int lowest_exponent, int highest_exponent) {
  if (value == 0 || std::isinf(value)) return value;
  const int unit = std::max(std::ilogb(value), lowest_exponent) - (bits - 1);
  const double result = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
  return std::fabs(result) < std::ldexp(2, highest_exponent) ? result : value * kInfinity;
}

// Every upper half of a float, with the lower halves around each format's ties.
template <class Visit>
void for_each_boundary(Visit visit) {
  for (std::uint32_t high = 0; high <= 0xFFFF; ++high) {
    for (const std::uint32_t low :
         {0, 1, 0xFFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xF000, 0xFFFF}) {
      const auto value = std::bit_cast<float>(high << 16 | low);
      if (!std::isnan(value)) visit(value);
    }
  }
}

TEST(FloatFormats, Bf16RoundsToNearestEven) {
  for_each_boundary(
      [](float x) { ASSERT_EQ(from_bf16(to_bf16(x)), rounded(x, 8, -126, 127)) << x; });
}

TEST(FloatFormats, F16RoundsToNearestEven) {
  for_each_boundary([](float x) { ASSERT_EQ(from_f16(to_f16(x)), rounded(x, 11, -14, 15)) << x; });
}

TEST(FloatFormats, StoringKeepsFiniteValuesFinite) {
  EXPECT_EQ(to_bf16(std::numeric_limits<float>::lowest()), 0xFF80);
  EXPECT_EQ(to_bf16_saturating(std::numeric_limits<float>::lowest()), 0xFF7F);
  EXPECT_EQ(to_bf16_saturating(-kInfinity), 0xFF80);
}

TEST(FloatFormats, EveryNanBecomesTheCanonicalOne) {
  for (const std::uint32_t bits : {0x7F800001U, 0xFFFFFFFFU, 0x7FFF8000U}) {
    EXPECT_EQ(to_bf16_saturating(std::bit_cast<float>(bits)), 0x7FC0);
  }
}

double worst_error_in_ulps(float (*ours)(float), double (*exact)(double)) {
  double worst = 0;
  for_each_boundary([&](float x) {
    const auto expected = static_cast<float>(exact(x));
    if (ours(x) == expected) return;
    const double ulp = std::ldexp(1, std::max(std::ilogb(expected), -126) - 23);
    const double error = std::fabs(ours(x) - exact(x)) / ulp;
    worst = std::isnan(error) ? kInfinity : std::max(worst, error);
  });
  return worst;
}

TEST(LaneMath, FunctionsStayWithinTheirStatedErrors) {
  EXPECT_LE(worst_error_in_ulps(lane::exp, std::exp), 2);
  EXPECT_LE(worst_error_in_ulps(lane::tanh, std::tanh), 8);
  EXPECT_LE(worst_error_in_ulps(lane::erf, std::erf), 8);
}

}  // namespace
}  // namespace tvp
