#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tvp {

// The values are part of the golden library's interface.
enum class Rounding : std::uint8_t {
  kNearestEven,
  kNearestAway,
  kTowardZero,
  kTowardNegative,
  kTowardPositive,
  kToOdd,
};

enum class Subnormals : std::uint8_t { kKeep, kFlush, kFlushBeforeRounding };

// How an array's cells add. docs/numerics.md states the rules.
struct CellRules {
  Rounding rounding = Rounding::kNearestEven;
  Subnormals subnormals = Subnormals::kKeep;
  std::uint64_t products_per_rounding = 1;
  bool saturates = false;

  bool operator==(const CellRules&) const = default;

  // The operand that leaves every sum as it is, when its weight is +0.
  std::uint16_t idle_operand(bool is_int8) const {
    return is_int8 || rounding == Rounding::kTowardNegative ? 0 : 0x8000;
  }
};

// Takes a sum down a column whose weights are `weight_stride` apart. All are bit patterns: bf16 and
// fp32, or int8 in the low byte and int32. It uses integer arithmetic alone.
std::uint32_t add_column(const CellRules& rules, bool is_int8, std::uint32_t sum,
                         std::span<const std::uint16_t> operands, const std::uint16_t* weights,
                         std::size_t weight_stride);

}  // namespace tvp
