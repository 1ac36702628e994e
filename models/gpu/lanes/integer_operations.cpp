#include <algorithm>
#include <bit>
#include <limits>

#include "models/gpu/lanes/operation.h"

namespace tvp::gpu {
namespace {

__extension__ using Exact = __int128;
__extension__ using ExactBits = unsigned __int128;

constexpr std::uint64_t kNoBit = 0xFFFFFFFF;

std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

Exact exact(std::uint64_t value, int bits, bool has_sign) {
  value = extended(value, bits, has_sign);
  return has_sign ? Exact{static_cast<std::int64_t>(value)} : Exact{value};
}

Exact exact(std::uint64_t value, Type type) { return exact(value, bits_of(type), is_signed(type)); }

// The adder subtracts as a + ~b + 1, so the carry flag is 1 after a subtraction that did not
// borrow. The ISA's text calls the flag a borrow, but NVIDIA's own 128-bit division reads it with
// addc.
std::uint64_t sum_of(const Operation& operation, std::uint64_t a, std::uint64_t b,
                     std::uint64_t flag) {
  const int bits = bits_of(operation.type);
  const bool subtracts = operation.opcode == Opcode::kSub;
  if (operation.saturates)
    return static_cast<std::uint64_t>(std::clamp<Exact>(
        exact(a, operation.type) + (subtracts ? -1 : 1) * exact(b, operation.type), INT32_MIN,
        INT32_MAX));
  const std::uint64_t carry = operation.takes_carry ? flag : subtracts ? 1 : 0;
  const Exact sum = exact(a, bits, false) + exact(subtracts ? ~b : b, bits, false) + carry;
  return operation.yields_carry ? static_cast<std::uint64_t>(sum >> bits) & 1
                                : extended(static_cast<std::uint64_t>(sum), operation.type);
}

std::uint64_t multiply_add(const Operation& operation, const Sources& sources) {
  const bool is_short = operation.opcode == Opcode::kMul24 || operation.opcode == Opcode::kMad24;
  const int bits = is_short ? 24 : bits_of(operation.type);
  const bool has_sign = is_signed(operation.type);
  const ExactBits product = static_cast<ExactBits>(exact(sources[0], bits, has_sign)) *
                            static_cast<ExactBits>(exact(sources[1], bits, has_sign));
  if (operation.part == Part::kWide)
    return extended(static_cast<std::uint64_t>(product) + sources[2], 2 * bits, has_sign);
  const int shift = operation.part == Part::kLow ? 0 : is_short ? 16 : bits;
  return sum_of(operation, static_cast<std::uint64_t>(product >> shift), sources[2], sources[3]);
}

std::uint64_t dot_product(const Operation& operation, const Sources& sources) {
  const int terms = operation.opcode == Opcode::kDp4a ? 4 : 2, bits = 32 / terms;
  const std::uint64_t bytes = sources[1] >> (operation.part == Part::kHigh ? 16 : 0);
  std::uint64_t sum = sources[2];
  for (int i = 0; i < terms; ++i)
    sum += extended(sources[0] >> (i * bits), bits, is_signed(operation.type)) *
           extended(bytes >> (8 * i), 8, is_signed(operation.source));
  return sum;
}

std::uint64_t permuted(std::uint8_t mode, const Sources& sources) {
  constexpr std::array<std::array<std::uint16_t, 4>, 6> kSelectors = {
      {{0x3210, 0x4321, 0x5432, 0x6543},
       {0x5670, 0x6701, 0x7012, 0x0123},
       {0x0000, 0x1111, 0x2222, 0x3333},
       {0x3210, 0x3211, 0x3222, 0x3333},
       {0x0000, 0x1110, 0x2210, 0x3210},
       {0x1010, 0x3232, 0x1010, 0x3232}}};
  const std::uint64_t selector = mode == 0 ? sources[2] : kSelectors.at(mode - 1)[sources[2] & 3];
  const std::uint64_t bytes = sources[1] << 32 | (sources[0] & kNoBit);
  std::uint64_t result = 0;
  for (int i = 0; i < 4; ++i) {
    const std::uint64_t choice = selector >> (4 * i);
    const std::uint64_t byte = bytes >> (choice & 7) * 8 & 0xFF;
    result |= ((choice & 8) == 0 ? byte : (byte >> 7) * 0xFF) << (8 * i);
  }
  return result;
}

std::uint64_t looked_up(const Sources& sources) {
  std::uint64_t result = 0;
  for (int row = 0; row < 8; ++row) {
    const auto side = [&](int source) {
      return (row >> (2 - source) & 1) != 0 ? sources[source] : ~sources[source];
    };
    if ((sources[3] >> row & 1) != 0) result |= side(0) & side(1) & side(2);
  }
  return result;
}

std::uint64_t bit_field(Type type, std::uint64_t value, std::uint64_t position,
                        std::uint64_t length) {
  if (length == 0) return 0;
  const auto shifted =
      static_cast<std::uint64_t>(exact(value, type) >> std::min<std::uint64_t>(position, 64));
  return extended(shifted, static_cast<int>(std::min<std::uint64_t>(length, 64)), is_signed(type));
}

// The place of the n-th set bit from `base`, up or down.
std::uint64_t nth_set(std::uint64_t mask, std::int64_t base, std::int32_t offset) {
  if (base > 31) return kNoBit;
  if (offset == 0) return (mask >> base & 1) != 0 ? base : kNoBit;
  std::int64_t left = std::abs(std::int64_t{offset});
  for (; base >= 0 && base < 32; base += offset > 0 ? 1 : -1) {
    left -= static_cast<std::int64_t>(mask >> base & 1);
    if (left == 0) return base;
  }
  return kNoBit;
}

std::uint64_t evaluate_bits(const Operation& operation, const Sources& sources) {
  using enum Opcode;
  const auto& [a, b, c, d] = sources;
  const Type type = operation.type;
  const int bits = bits_of(type);
  const std::uint64_t pattern = extended(a, bits, false);
  const auto amount = [&](std::uint64_t count) {
    return operation.saturates ? std::min<std::uint64_t>(count & kNoBit, 32) : count & 31;
  };
  switch (operation.opcode) {
    case kPack: return (a & 0xFFFF) | b << 16;
    case kAnd: return a & b;
    case kOr: return a | b;
    case kXor: return a ^ b;
    case kNot: return ~a;
    case kCnot: return pattern == 0 ? 1 : 0;
    case kShl: return (b & kNoBit) >= 64 ? 0 : a << (b & kNoBit);
    case kShr:
      return static_cast<std::uint64_t>(exact(a, type) >> std::min<std::uint64_t>(b & kNoBit, 64));
    case kShf:
      return operation.part == Part::kHigh ? (b << 32 | pattern) << amount(c) >> 32
                                           : (b << 32 | pattern) >> amount(c);
    case kLop3: return looked_up(sources);
    case kPrmt: return permuted(operation.permute_mode, sources);
    case kPopc: return std::popcount(pattern);
    case kClz: return bits - std::bit_width(pattern);
    case kBrev: {
      std::uint64_t reversed = 0;
      for (int i = 0; i < bits; ++i) reversed = reversed << 1 | (a >> i & 1);
      return reversed;
    }
    case kBfind: {
      const std::uint64_t ones = exact(a, type) < 0 ? ~extended(a, type) : pattern;
      if (ones == 0) return kNoBit;
      return operation.saturates ? bits - std::bit_width(ones) : std::bit_width(ones) - 1;
    }
    case kBfe: return bit_field(type, a, b & 0xFF, c & 0xFF);
    case kBfi: {
      if ((c & 0xFF) >= 64) return b;
      const std::uint64_t field = low_bits(d & 0xFF) << (c & 0xFF);
      return (b & ~field) | (a << (c & 0xFF) & field);
    }
    case kBmsk: return low_bits(amount(b)) << amount(a);
    case kSzext: return bit_field(type, a, 0, amount(b));
    default: return nth_set(a, static_cast<std::uint32_t>(b), static_cast<std::int32_t>(c));
  }
}

}  // namespace

std::uint64_t evaluate_integer(const Operation& operation, const Sources& sources) {
  using enum Opcode;
  const Type type = operation.type;
  const Exact a = exact(sources[0], type), b = exact(sources[1], type);
  const auto result = [&](Exact value) {
    return extended(
        static_cast<std::uint64_t>(operation.is_relu ? std::max<Exact>(value, 0) : value), type);
  };
  switch (operation.opcode) {
    case kAdd:
    case kSub: return sum_of(operation, sources[0], sources[1], sources[2]);
    case kMul:
    case kMad:
    case kMul24:
    case kMad24: return multiply_add(operation, sources);
    case kDiv: return result(b == 0 ? -1 : a / b);
    case kRem: return result(b == 0 ? -1 : a % b);
    case kAbs: return result(a < 0 ? -a : a);
    case kNeg: return result(-a);
    case kMin: return result(std::min(a, b));
    case kMax: return result(std::max(a, b));
    case kSad: return result(std::max(a, b) - std::min(a, b) + sources[2]);
    case kDp4a:
    case kDp2a: return result(dot_product(operation, sources));
    case kCas: return result(a == b ? sources[2] : a);
    case kInc: return result(a >= b ? 0 : a + 1);
    case kDec: return result(a == 0 || a > b ? b : a - 1);
    default: return result(evaluate_bits(operation, sources));
  }
}

}  // namespace tvp::gpu
