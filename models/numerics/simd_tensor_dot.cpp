#include <algorithm>
#include <array>
#include <bit>

#include "models/numerics/tensor_dot.h"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/simd_tensor_dot.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tvp::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kTensorColumns> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr hn::RebindToUnsigned<decltype(kFloats)> kWords;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;

constexpr std::size_t kMostElements = 1024;
constexpr std::int32_t kExponentOfZero = -1000;
// With these, every product and every sum is a normal float.
constexpr int kWidestOperand = 48, kLargestSum = 110;

Floats power_of_two(Ints exponent) {
  return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Add(exponent, hn::Set(kInts, 127))));
}

Ints exponent_of(Floats value, int least) {
  const Ints biased = hn::ShiftRight<23>(hn::BitCast(kInts, hn::Abs(value)));
  return hn::IfThenElse(hn::RebindMask(kInts, hn::Eq(value, hn::Zero(kFloats))),
                        hn::Set(kInts, kExponentOfZero),
                        hn::Max(hn::Sub(biased, hn::Set(kInts, 127)), hn::Set(kInts, least)));
}

// Returns whether all are zero or within [lowest, highest].
bool find_exponents(const float* values, std::size_t count, int least, int lowest, int highest,
                    std::int32_t* exponents) {
  auto is_extreme = hn::FirstN(kInts, 0);
  for (std::size_t i = 0; i < count; i += hn::Lanes(kFloats)) {
    const Ints exponent = exponent_of(hn::LoadU(kFloats, values + i), least);
    hn::StoreU(exponent, kInts, exponents + i);
    const auto is_small = hn::And(hn::Lt(exponent, hn::Set(kInts, lowest)),
                                  hn::Gt(exponent, hn::Set(kInts, kExponentOfZero)));
    is_extreme = hn::Or(is_extreme, hn::Or(is_small, hn::Gt(exponent, hn::Set(kInts, highest))));
  }
  return hn::AllFalse(kInts, is_extreme);
}

// Towards zero. On H100, the sum of the two halves needs 33 bits.
Floats cut_sum(Ints even, Ints odd, int result_bits) {
  const Ints sign =
      hn::BroadcastSignBit(hn::Add(hn::And(even, odd), hn::ShiftRight<1>(hn::Xor(even, odd))));
  const auto magnitude = hn::BitCast(kWords, hn::Sub(hn::Xor(hn::Add(even, odd), sign), sign));
  const Floats above =
      hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRightSame(magnitude, result_bits + 1)));
  // Twice the leading bit of what lies above the kept bits is the last place.
  const Floats leading = hn::And(above, hn::BitCast(kFloats, hn::Set(kInts, 0x7F800000)));
  const Ints place = hn::ConvertTo(kInts, hn::Max(hn::Add(leading, leading), hn::Set(kFloats, 1)));
  const auto kept = hn::And(magnitude, hn::BitCast(kWords, hn::Neg(place)));
  const Floats high = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRight<8>(kept)));
  const Floats low =
      hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::And(kept, hn::Set(kWords, 255))));
  return hn::Or(hn::MulAdd(high, hn::Set(kFloats, 256), low),
                hn::BitCast(kFloats, hn::ShiftLeft<31>(sign)));
}

}  // namespace

bool product_on_target(const TensorRule& rule, const TensorTile& tile) {
  const std::size_t pitch = tile.pitch();
  if (std::max({tile.m * tile.k, tile.k * pitch, tile.m * pitch}) > kMostElements ||
      tile.m * tile.k % kTensorColumns != 0 || tile.k % 2 != 0 || rule.block % 2 != 0 ||
      rule.block << rule.aligned_bits > std::size_t{1} << 29)
    return false;
  HWY_ALIGN std::array<std::int32_t, kMostElements> a_exponents, b_exponents;
  const int least = rule.input.least_exponent();
  if (!find_exponents(tile.c, tile.m * pitch, -126, -2 * kWidestOperand, kLargestSum,
                      a_exponents.data()) ||
      !find_exponents(tile.a, tile.m * tile.k, least, -kWidestOperand, kWidestOperand,
                      a_exponents.data()) ||
      !find_exponents(tile.b, tile.k * pitch, least, -kWidestOperand, kWidestOperand,
                      b_exponents.data()))
    return false;

  // Where all products are zero, this floor keeps the scale finite, and c has no bits below it.
  const Ints floor = hn::Set(kInts, rule.aligned_bits - 126);
  const Ints aligned_bits = hn::Set(kInts, rule.aligned_bits);
  for (std::size_t first = 0; first < tile.k; first += rule.block) {
    const std::size_t last = std::min(first + rule.block, tile.k);
    for (std::size_t col = 0; col < pitch; col += hn::Lanes(kFloats)) {
      for (std::size_t row = 0; row < tile.m; ++row) {
        float* sums = tile.c + row * pitch + col;
        const Floats c = hn::LoadU(kFloats, sums);
        Ints common = hn::Max(exponent_of(c, -126), floor);
        for (std::size_t k = first; k < last; ++k)
          common = hn::Max(common, hn::Add(hn::Set(kInts, a_exponents[row * tile.k + k]),
                                           hn::LoadU(kInts, &b_exponents[k * pitch + col])));
        const Floats scale = power_of_two(hn::Sub(aligned_bits, common));
        Ints even = hn::ConvertTo(kInts, hn::Mul(c, scale)), odd = hn::Zero(kInts);
        for (std::size_t k = first; k < last; k += 2) {
          const float* a = tile.a + row * tile.k + k;
          const float* b = tile.b + k * pitch + col;
          const Floats one = hn::Mul(hn::Set(kFloats, a[0]), hn::LoadU(kFloats, b));
          const Floats other = hn::Mul(hn::Set(kFloats, a[1]), hn::LoadU(kFloats, b + pitch));
          even = hn::Add(even, hn::ConvertTo(kInts, hn::Mul(one, scale)));
          odd = hn::Add(odd, hn::ConvertTo(kInts, hn::Mul(other, scale)));
        }
        hn::StoreU(hn::Mul(cut_sum(even, odd, rule.result_bits),
                           power_of_two(hn::Sub(common, aligned_bits))),
                   kFloats, sums);
      }
    }
  }
  return true;
}

}  // namespace tvp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tvp {

HWY_EXPORT(product_on_target);

bool simd_tensor_product(const TensorRule& rule, const TensorTile& tile) {
  return HWY_DYNAMIC_DISPATCH(product_on_target)(rule, tile);
}

}  // namespace tvp
#endif
