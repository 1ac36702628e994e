#include "models/numerics/tensor_dot.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

namespace tvp {
namespace {

constexpr std::size_t kFp8Step = 32;

float as_gpu_result(double value) {
  return std::isnan(value) ? std::bit_cast<float>(0x7FFFFFFF) : static_cast<float>(value);
}

int exponent_in(FloatFormat format, float value) {
  return std::max(std::ilogb(value), format.least_exponent());
}

// Each 32 products go through two fp16 blocks from zero, in pairs that take turns, and an ordinary
// addition brings in c.
void widened_product(TensorRule rule, const TensorTile& tile) {
  rule.input = formats::kFp16;
  const std::size_t pitch = tile.pitch();
  for (std::size_t first = 0; first < tile.k; first += kFp8Step) {
    std::vector<float> a(tile.m * kFp8Step), b(kFp8Step * pitch), sums(tile.m * pitch);
    for (std::size_t k = 0; k < std::min(kFp8Step, tile.k - first); ++k) {
      const std::size_t place = k / 2 % 2 * (kFp8Step / 2) + k / 4 * 2 + k % 2;
      for (std::size_t row = 0; row < tile.m; ++row)
        a[row * kFp8Step + place] = tile.a[row * tile.k + first + k];
      std::copy_n(tile.b + (first + k) * pitch, pitch, &b[place * pitch]);
    }
    tensor_product(rule, {tile.m, tile.n, kFp8Step, a.data(), b.data(), sums.data()});
    for (std::size_t i = 0; i < sums.size(); ++i)
      tile.c[i] = as_gpu_result(rule.output.rounded(sum_rounded_to_odd(sums[i], tile.c[i])));
  }
}

}  // namespace

float tensor_block(const TensorRule& rule, std::span<const float> a, std::span<const float> b,
                   float c) {
  const bool is_half = rule.output == formats::kFp16;
  double plain = c;
  int common = (is_half ? 4 : -108) - rule.aligned_bits;
  for (std::size_t k = 0; k < a.size(); ++k) plain += double{a[k]} * b[k];
  if (!std::isfinite(plain)) return as_gpu_result(plain);

  if (c != 0) common = std::max(common, exponent_in(rule.output, c));
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (a[k] != 0 && b[k] != 0)
      common = std::max(common, exponent_in(rule.input, a[k]) + exponent_in(rule.input, b[k]));
  }
  const double scale = std::ldexp(1.0, rule.aligned_bits - common);
  auto sum = static_cast<std::int64_t>(c * scale);
  for (std::size_t k = 0; k < a.size(); ++k)
    sum += static_cast<std::int64_t>(double{a[k]} * b[k] * scale);
  const double value = static_cast<double>(sum) / scale;
  if (is_half) return static_cast<float>(rule.output.rounded(value));
  if (std::fabs(value) >= 0x1p128) return static_cast<float>(std::copysign(HUGE_VAL, value));
  return static_cast<float>(FloatFormat{8, rule.result_bits}.rounded(value, Rounding::kTowardZero));
}

void tensor_product(const TensorRule& rule, const TensorTile& tile) {
  if (rule.widens()) return widened_product(rule, tile);
  if (rule.output == formats::kFp32 && simd_tensor_product(rule, tile)) return;
  std::array<float, kLongestTensorDot> column{};
  for (std::size_t col = 0; col < tile.n; ++col) {
    for (std::size_t k = 0; k < tile.k; ++k) column[k] = tile.b[k * tile.pitch() + col];
    for (std::size_t row = 0; row < tile.m; ++row) {
      float& sum = tile.c[row * tile.pitch() + col];
      for (std::size_t k = 0; k < tile.k; k += rule.block) {
        const std::size_t count = std::min(rule.block, tile.k - k);
        sum = tensor_block(rule, {tile.a + row * tile.k + k, count}, {&column[k], count}, sum);
      }
    }
  }
}

}  // namespace tvp
