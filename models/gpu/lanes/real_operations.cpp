#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "models/gpu/lanes/operation.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kDoubleNan = 0xFFF8000000000000;
constexpr std::uint64_t kQuietBit = 0x0008000000000000;
constexpr int kTf32Unused = 13;

double least_normal(Type type) {
  return type == Type::kF64 ? 0x1p-1022 : element_of(type) == Type::kF16 ? 0x1p-14 : 0x1p-126;
}

double flushed(Type type, double value) {
  return type != Type::kF64 && std::fabs(value) < least_normal(type) ? std::copysign(0.0, value)
                                                                     : value;
}

// The host's own arithmetic, in any of IEEE's directions. The volatiles keep it between the calls.
template <class T, class Work>
T directed(Rounding rounding, T a, T b, T c, Work work) {
  if (rounding == Rounding::kNearestEven) return work(a, b, c);
  const volatile T x = a, y = b, z = c;
  std::fesetround(rounding == Rounding::kTowardZero       ? FE_TOWARDZERO
                  : rounding == Rounding::kTowardNegative ? FE_DOWNWARD
                                                          : FE_UPWARD);
  const volatile T result = work(x, y, z);
  std::fesetround(FE_TONEAREST);
  return result;
}

template <class T>
double rounded_arithmetic(const Operation& operation, double a, double b, double c) {
  return directed<T>(operation.rounding, static_cast<T>(a), static_cast<T>(b), static_cast<T>(c),
                     [opcode = operation.opcode](T x, T y, T z) -> T {
                       switch (opcode) {
                         case Opcode::kAdd: return x + y;
                         case Opcode::kSub: return x - y;
                         case Opcode::kMul: return x * y;
                         case Opcode::kMad: return std::fma(x, y, z);
                         case Opcode::kDiv: return x / y;
                         case Opcode::kRcp: return 1 / x;
                         default: return std::sqrt(x);
                       }
                     });
}

double tesla_mad(double a, double b, double c) {
  const double product = a * b;
  if (c == 0 || !std::isfinite(product))
    return flushed(Type::kF32, static_cast<float>(product)) + c;
  constexpr std::uint64_t kFloatsBits = ~((std::uint64_t{1} << 29) - 1);
  return sum_rounded_to_odd(
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(product) & kFloatsBits), c);
}

double arithmetic(const Operation& operation, double a, double b, double c) {
  if (operation.truncates_product) return tesla_mad(a, b, c);
  if (operation.type == Type::kF64) return rounded_arithmetic<double>(operation, a, b, c);
  if (operation.type == Type::kF32) return rounded_arithmetic<float>(operation, a, b, c);
  if (operation.opcode == Opcode::kMul) return a * b;
  if (operation.opcode == Opcode::kMad) return sum_rounded_to_odd(a * b, c);
  return sum_rounded_to_odd(a, operation.opcode == Opcode::kAdd ? b : -b);
}

double extreme(const Operation& operation, double a, double b) {
  if (std::isunordered(a, b)) return operation.keeps_nan ? a + b : std::isnan(a) ? b : a;
  const bool is_less = a < b || (a == b && std::signbit(a));
  return is_less == (operation.opcode == Opcode::kMin) ? a : b;
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 work on high words alone, and flush subnormals.
std::uint64_t gross_approximation(Opcode opcode, std::uint64_t bits) {
  const auto high_word = [](std::uint64_t whole) {
    constexpr std::uint64_t kExponent = 0x7FF0000000000000;
    return whole & ((whole & kExponent) == 0 ? 0x8000000000000000 : 0xFFFFFFFF00000000);
  };
  const auto value = std::bit_cast<double>(high_word(bits));
  const double result = 1 / (opcode == Opcode::kRcp ? value : std::sqrt(value));
  return std::isnan(result) ? 0x7FFFFFFF00000000 : high_word(std::bit_cast<std::uint64_t>(result));
}

bool is_of_class(FloatClass tested, Type type, double value) {
  const bool is_tiny = value != 0 && std::fabs(value) < least_normal(type);
  const std::array results = {std::isfinite(value),
                              std::isinf(value),
                              !std::isnan(value),
                              std::isnan(value),
                              std::isfinite(value) && !is_tiny,
                              is_tiny};
  return results.at(static_cast<std::size_t>(tested));
}

std::uint64_t result_bits(const Operation& operation, double value) {
  const Type type = operation.type;
  if (operation.saturates) value = value > 0 ? std::min(value, 1.0) : 0;
  if (operation.is_relu && value <= 0) value = 0;
  if (type == Type::kF64)
    return std::isnan(value) ? kDoubleNan : std::bit_cast<std::uint64_t>(value);
  const FloatFormat format = about(type).format;
  std::uint64_t bits = format.encode(value, operation.rounding, operation.stays_finite);
  const bool is_subnormal = extended(bits, format.bits() - 1, false) >> format.fraction_bits == 0;
  if (operation.flushes && is_subnormal && (type == Type::kF32 || operation.opcode != Opcode::kCvt))
    bits = bits >> format.fraction_bits << format.fraction_bits;
  return type == Type::kTf32 ? bits << kTf32Unused : bits;
}

// Whether the value is below fp32's normal range once it is rounded to all 24 bits. That includes
// some values that the subnormals' coarser steps would round up to the least normal number.
bool is_tiny_after_rounding(Rounding rounding, double value) {
  const double least = least_normal(Type::kF32);
  return std::fabs(value) < least &&
         std::fabs(formats::kFp32.rounded(2 * value, rounding)) < 2 * least;
}

double whole_number(Rounding rounding, double value) {
  return rounding == Rounding::kNearestEven      ? std::nearbyint(value)
         : rounding == Rounding::kTowardZero     ? std::trunc(value)
         : rounding == Rounding::kTowardNegative ? std::floor(value)
                                                 : std::ceil(value);
}

std::uint64_t highest_of(Type type) {
  return ~std::uint64_t{0} >> (64 - bits_of(type) + (is_signed(type) ? 1 : 0));
}

std::uint64_t real_to_integer(const Operation& operation, double value) {
  const Type type = operation.type;
  if (std::isnan(value))
    return bits_of(type) == 64 || operation.source == Type::kF64
               ? extended(std::uint64_t{1} << (bits_of(type) - 1), type)
               : 0;
  value = whole_number(operation.rounding, value);
  const auto limit = static_cast<double>(highest_of(type));
  if (value >= limit) return highest_of(type);
  if (!is_signed(type)) return static_cast<std::uint64_t>(std::max(value, 0.0));
  return static_cast<std::int64_t>(std::max(value, -limit - 1));
}

std::uint64_t convert_integer(const Operation& operation, std::uint64_t value) {
  const Type type = operation.type;
  const bool is_negative = is_signed(operation.source) && value >> 63 != 0;
  if (!is_real(type) && !operation.saturates) return extended(value, type);
  if (!is_real(type)) {
    if (!is_negative) return std::min(value, highest_of(type));
    return is_signed(type) ? std::max(value, ~highest_of(type)) : 0;
  }
  // Both halves are exact, so their sum is the one rounding.
  const auto low = static_cast<double>(value & 0xFFFFFFFF);
  const double high =
      0x1p32 * (is_negative ? static_cast<double>(static_cast<std::int64_t>(value) >> 32)
                            : static_cast<double>(value >> 32));
  return result_bits(operation, type == Type::kF64
                                    ? directed(operation.rounding, high, low, 0.0,
                                               [](double x, double y, double) { return x + y; })
                                    : sum_rounded_to_odd(high, low));
}

}  // namespace

double real_value(Type type, std::uint64_t bits, bool flushes) {
  if (type == Type::kF64) return std::bit_cast<double>(bits);
  const auto word = static_cast<std::uint32_t>(bits);
  const double value =
      type == Type::kF32 ? std::bit_cast<float>(word) : about(type).format.decode(word);
  return flushes ? flushed(type, value) : value;
}

std::uint64_t convert(const Operation& operation, std::uint64_t value) {
  if (!is_real(operation.source))
    return convert_integer(operation, extended(value, operation.source));
  const double real =
      real_value(operation.source, value, operation.flushes && operation.source == Type::kF32);
  if (!is_real(operation.type)) return real_to_integer(operation, real);
  if (operation.flushes && operation.type == Type::kF32 &&
      is_tiny_after_rounding(operation.rounding, real))
    return result_bits(operation, std::copysign(0.0, real));
  return result_bits(operation,
                     operation.is_integral ? whole_number(operation.rounding, real) : real);
}

// The approximate functions are rounded from the host's doubles, which is within PTX's bounds.
std::uint64_t evaluate_real(const Operation& operation, const Sources& sources) {
  using enum Opcode;
  const Type type = operation.type;
  const double a = real_value(type, sources[0], operation.flushes);
  const double b = real_value(type, sources[1], operation.flushes);
  const std::uint64_t sign = std::uint64_t{1} << (bits_of(type) - 1);
  const auto result = [&](double value) { return result_bits(operation, value); };
  if (type == Type::kF64 && operation.is_approximate && operation.flushes)
    return gross_approximation(operation.opcode, sources[0]);
  // A double's NaN keeps its payload, and passes through abs unchanged.
  if (type == Type::kF64 && operation.opcode >= kAdd && operation.opcode != kMin &&
      operation.opcode != kMax && operation.opcode != kCopysign) {
    for (const std::uint64_t bits : sources) {
      if (std::isnan(std::bit_cast<double>(bits)))
        return operation.opcode == kAbs ? bits : bits | kQuietBit;
    }
  }
  if (operation.opcode == kDiv && operation.has_short_range && std::fabs(b) > 0x1p126)
    return result(a * std::copysign(0.0, b));
  switch (operation.opcode) {
    case kTestp: return is_of_class(operation.tested, type, a) ? 1 : 0;
    case kCopysign: return (sources[0] & sign) | (sources[1] & (sign - 1));
    case kAbs: return result(std::fabs(a));
    case kNeg: return result(-a);
    case kMin:
    case kMax: {
      if (!operation.xors_signs) return result(extreme(operation, a, b));
      const double magnitude = extreme(operation, std::fabs(a), std::fabs(b));
      return result(((sources[0] ^ sources[1]) & sign) != 0 ? -magnitude : magnitude);
    }
    case kRsqrt: return result(1 / std::sqrt(a));
    case kSin: return result(std::sin(a));
    case kCos: return result(std::cos(a));
    case kLg2: return result(std::log2(a));
    case kEx2: return result(std::exp2(a));
    case kTanh: return result(std::tanh(a));
    default:
      return result(arithmetic(operation, a, b, real_value(type, sources[2], operation.flushes)));
  }
}

}  // namespace tvp::gpu
