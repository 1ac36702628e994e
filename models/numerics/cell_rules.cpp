#include "models/numerics/cell_rules.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "models/numerics/float_formats.h"

namespace tvp {
namespace {

constexpr std::uint32_t kSignBit = 0x80000000;
// Bit 0 of an exact sum is the square of bf16's smallest value.
constexpr int kLowestExponent = -266;
constexpr int kSubnormalUnit = -149 - kLowestExponent;

// A finite value is significand * 2^exponent.
struct Term {
  bool is_negative, is_infinite, is_nan;
  std::uint32_t significand;
  int exponent;

  bool is_zero() const { return significand == 0; }
};

Term decode(std::uint32_t bits, int fraction_bits, bool flushes) {
  const std::uint32_t hidden = 1U << fraction_bits;
  const std::uint32_t fraction = bits & (hidden - 1);
  const int biased = static_cast<int>(bits >> fraction_bits & 0xFF);
  return {.is_negative = bits >> (fraction_bits + 8) != 0,
          .is_infinite = biased == 0xFF,
          .is_nan = biased == 0xFF && fraction != 0,
          .significand = biased != 0 ? hidden | fraction
                         : flushes   ? 0
                                     : fraction,
          .exponent = std::max(biased, 1) - 127 - fraction_bits};
}

Term product(const Term& a, const Term& b) {
  const bool is_infinite = a.is_infinite || b.is_infinite;
  return {.is_negative = a.is_negative != b.is_negative,
          .is_infinite = is_infinite,
          .is_nan = a.is_nan || b.is_nan || (is_infinite && (a.is_zero() || b.is_zero())),
          .significand = a.significand * b.significand,
          .exponent = a.exponent + b.exponent};
}

// `kept` is the magnitude cut to fp32's precision; `half` and `sticky` say what was cut.
bool rounds_away(Rounding rounding, bool is_negative, std::uint64_t kept, bool half, bool sticky) {
  switch (rounding) {
    case Rounding::kNearestEven: return half && (sticky || kept % 2 != 0);
    case Rounding::kNearestAway: return half;
    case Rounding::kTowardNegative: return is_negative && (half || sticky);
    case Rounding::kTowardPositive: return !is_negative && (half || sticky);
    case Rounding::kToOdd: return kept % 2 == 0 && (half || sticky);
    default: return false;
  }
}

// Fixed point, wide enough for any products of bf16 values.
class ExactSum {
 public:
  void add(const Term& term) {
    is_nan_ = is_nan_ || term.is_nan;
    has_sign_[term.is_negative ? 1 : 0] = true;
    if (term.is_infinite) {
      has_infinity_[term.is_negative ? 1 : 0] = true;
      return;
    }
    const int at = term.exponent - kLowestExponent;
    const std::int64_t value = std::int64_t{term.significand} << at % kLimbBits;
    limbs_[at / kLimbBits] += term.is_negative ? -value : value;
  }

  std::uint32_t rounded(Rounding rounding, Subnormals subnormals) {
    if (is_nan_ || (has_infinity_[0] && has_infinity_[1])) return kCanonicalNan;
    if (has_infinity_[0] || has_infinity_[1])
      return kF32Infinity | (has_infinity_[1] ? kSignBit : 0);
    carry();
    const bool is_negative = limbs_.back() < 0;
    if (is_negative) {
      for (std::int64_t& limb : limbs_) limb = -limb;
      carry();
    }
    const int width = bit_width();
    const std::uint32_t sign = is_negative ? kSignBit : 0;
    if (width > 0 && width - 24 < kSubnormalUnit && subnormals != Subnormals::kKeep) {
      // With an unbounded exponent, only the binade below the smallest normal can round up to it.
      const bool reaches_normal = subnormals == Subnormals::kFlush &&
                                  width - 24 == kSubnormalUnit - 1 &&
                                  magnitude(width - 24, 0, rounding, is_negative) == 1U << 24;
      return sign | (reaches_normal ? 1U << 23 : 0);
    }
    const int unit = std::max(width - 24, kSubnormalUnit);
    if (width > 0) return sign | magnitude(unit, unit - kSubnormalUnit, rounding, is_negative);
    return (rounding == Rounding::kTowardNegative ? has_sign_[1] : !has_sign_[0]) ? kSignBit : 0;
  }

 private:
  static constexpr int kLimbBits = 32;

  void carry() {
    for (std::size_t i = 0; i + 1 < limbs_.size(); ++i) {
      limbs_[i + 1] += limbs_[i] >> kLimbBits;
      limbs_[i] &= 0xFFFFFFFF;
    }
  }

  int bit_width() const {
    int top = static_cast<int>(limbs_.size()) - 1;
    while (top > 0 && limbs_[top] == 0) --top;
    return top * kLimbBits + static_cast<int>(std::bit_width<std::uint64_t>(limbs_[top]));
  }

  // Rounded to a multiple of bit `unit`.
  std::uint32_t magnitude(int unit, std::uint64_t exponent, Rounding rounding,
                          bool is_negative) const {
    const int limb = (unit - 1) / kLimbBits;
    const int cut = (unit - 1) % kLimbBits;
    const std::uint64_t window =
        static_cast<std::uint64_t>(limbs_[limb + 1]) << kLimbBits | limbs_[limb];
    const bool sticky =
        std::countr_zero(window) < cut ||
        std::any_of(limbs_.begin(), limbs_.begin() + limb, [](auto bits) { return bits != 0; });
    // The hidden bit adds one to the exponent's field, and so does a carry from rounding.
    const std::uint64_t kept = (exponent << 23) + (window >> (cut + 1));
    const bool overflows = kept >= kF32Infinity;
    const std::uint32_t finite = overflows ? kF32Infinity - 1 : kept;
    const bool half = overflows || (window >> cut & 1) != 0;
    return finite + (rounds_away(rounding, is_negative, finite, half, sticky) ? 1 : 0);
  }

  std::array<std::int64_t, 19> limbs_{};
  std::array<bool, 2> has_sign_{};  // positive, negative
  std::array<bool, 2> has_infinity_{};
  bool is_nan_ = false;
};

std::uint32_t add_floats(const CellRules& rules, std::uint32_t sum,
                         std::span<const std::uint16_t> operands, const std::uint16_t* weights,
                         std::size_t stride) {
  const bool flushes = rules.subnormals != Subnormals::kKeep;
  ExactSum exact;
  exact.add(decode(sum, 23, flushes));
  for (std::size_t k = 0; k < operands.size(); ++k) {
    exact.add(product(decode(operands[k], 7, flushes), decode(weights[k * stride], 7, flushes)));
  }
  return exact.rounded(rules.rounding, rules.subnormals);
}

std::uint32_t add_integers(const CellRules& rules, std::uint32_t sum,
                           std::span<const std::uint16_t> operands, const std::uint16_t* weights,
                           std::size_t stride) {
  using Limits = std::numeric_limits<std::int32_t>;
  std::int64_t exact = static_cast<std::int32_t>(sum);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    exact += static_cast<std::int8_t>(operands[k]) * static_cast<std::int8_t>(weights[k * stride]);
  }
  return rules.saturates ? std::clamp<std::int64_t>(exact, Limits::min(), Limits::max()) : exact;
}

}  // namespace

std::uint32_t add_column(const CellRules& rules, bool is_int8, std::uint32_t sum,
                         std::span<const std::uint16_t> operands, const std::uint16_t* weights,
                         std::size_t weight_stride) {
  const auto add = is_int8 ? add_integers : add_floats;
  for (std::size_t k = 0; k < operands.size(); k += rules.products_per_rounding) {
    const std::size_t count =
        std::min<std::size_t>(rules.products_per_rounding, operands.size() - k);
    sum = add(rules, sum, operands.subspan(k, count), weights + k * weight_stride, weight_stride);
  }
  return sum;
}

}  // namespace tvp
