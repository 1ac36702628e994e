#pragma once

#include <array>

#include "models/gpu/lanes/types.h"

namespace tvp::gpu {

// clang-format off
enum class Opcode : std::uint8_t {
  kMov, kPack, kSelp, kSlct, kCvt, kSetp, kSet, kTestp,
  kAdd, kSub, kMul, kMad, kDiv, kRem, kAbs, kNeg, kMin, kMax, kCopysign,
  kRcp, kSqrt, kRsqrt, kSin, kCos, kLg2, kEx2, kTanh,
  kMul24, kMad24, kSad, kDp4a, kDp2a,
  kAnd, kOr, kXor, kNot, kCnot, kShl, kShr, kShf, kLop3, kPrmt,
  kPopc, kClz, kBrev, kBfind, kBfe, kBfi, kBmsk, kSzext, kFns,
  kExch, kCas, kInc, kDec  // these only in memory
};
enum class Compare : std::uint8_t {
  kEq, kNe, kLt, kLe, kGt, kGe, kEqu, kNeu, kLtu, kLeu, kGtu, kGeu, kNum, kNan
};
// clang-format on

// Which part of an integer product is kept, or which half of the bytes dp2a takes. For shf, kHigh
// is the shift to the left.
enum class Part : std::uint8_t { kLow, kHigh, kWide };
enum class Combine : std::uint8_t { kNone, kAnd, kOr, kXor };
enum class FloatClass : std::uint8_t { kFinite, kInfinite, kNumber, kNan, kNormal, kSubnormal };

// What one thread computes from up to four values.
struct Operation {
  Opcode opcode = Opcode::kMov;
  Type type = Type::kB32;
  Type source = Type::kB32;  // of cvt, set and slct, and the second operand of dp4a and dp2a
  Rounding rounding = Rounding::kNearestEven;
  Part part = Part::kLow;
  Compare compare = Compare::kEq;
  Combine combine = Combine::kNone;
  FloatClass tested = FloatClass::kFinite;
  std::uint8_t permute_mode = 0;  // 0, or from 1 on: f4e, b4e, rc8, ecl, ecr and rc16
  std::uint8_t wide_sources = 0;  // a bit for each that takes two rows
  bool flushes = false;           // subnormals
  bool saturates = false;         // .sat and .clamp, and bfind's .shiftamt
  bool stays_finite = false, is_relu = false, keeps_nan = false, is_approximate = false;
  bool is_integral = false;        // cvt rounds to a whole number
  bool negates = false;            // a comparison, before it is combined
  bool xors_signs = false;         // min and max compare magnitudes, and give the product's sign
  bool takes_carry = false;        // as its last source
  bool yields_carry = false;       // and not the sum
  bool truncates_product = false;  // Tesla's MAD
  bool has_short_range = false;    // div.approx gives 0 for a divisor past 2^126

  bool is_plain() const {
    return rounding == Rounding::kNearestEven && !saturates && !stays_finite && !is_relu &&
           !keeps_nan && !xors_signs && !takes_carry && !yields_carry && !negates &&
           !truncates_product && !has_short_range;
  }
};

using Sources = std::array<std::uint64_t, 4>;

// The definition of each operation. The result is extended to 64 bits as its type says.
std::uint64_t evaluate(const Operation& operation, const Sources& sources);

// Its parts, by the type that they work on.
std::uint64_t evaluate_integer(const Operation& operation, const Sources& sources);
std::uint64_t evaluate_real(const Operation& operation, const Sources& sources);
std::uint64_t convert(const Operation& operation, std::uint64_t value);
double real_value(Type type, std::uint64_t bits, bool flushes);

}  // namespace tvp::gpu
