#pragma once

#include <cstdint>
#include <type_traits>

#include "models/isa/riscv.h"

// The arithmetic of RV64I and M, for 64-bit operands and for the 32-bit ones of the W forms.
namespace tvp::riscv {

template <class U>
constexpr U alu(Word funct3, bool alternate, U a, U b) {
  using S = std::make_signed_t<U>;
  const U shift = b % (8 * sizeof(U));
  switch (funct3) {
    case kAdd: return alternate ? a - b : a + b;
    case kSll: return a << shift;
    case kSlt: return static_cast<S>(a) < static_cast<S>(b) ? 1 : 0;
    case kSltu: return a < b ? 1 : 0;
    case kXor: return a ^ b;
    case kSrl: return alternate ? static_cast<U>(static_cast<S>(a) >> shift) : a >> shift;
    case kOr: return a | b;
    default: return a & b;
  }
}

template <class U>
constexpr U multiply_or_divide(Word funct3, U a, U b) {
  using S = std::make_signed_t<U>;
  __extension__ using Wide = unsigned __int128;
  const auto signed_a = static_cast<S>(a);
  const auto signed_b = static_cast<S>(b);
  const auto high = [](Wide product) { return static_cast<U>(product >> 8 * sizeof(U)); };
  switch (funct3) {
    case kMul: return a * b;
    case kMulh: return high(static_cast<Wide>(signed_a) * static_cast<Wide>(signed_b));
    case kMulhsu: return high(static_cast<Wide>(signed_a) * b);
    case kMulhu: return high(Wide{a} * b);
    case kDiv: return b == 0 ? ~U{0} : signed_b == -1 ? -a : static_cast<U>(signed_a / signed_b);
    case kDivu: return b == 0 ? ~U{0} : a / b;
    case kRem: return b == 0 ? a : signed_b == -1 ? 0 : static_cast<U>(signed_a % signed_b);
    default: return b == 0 ? a : a % b;
  }
}

}  // namespace tvp::riscv
