#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "models/numerics/cell_rules.h"
#include "models/numerics/element_type.h"

namespace tvp {

// How operands become what the cells multiply. The values are part of the command encoding.
enum class ProductMode : std::uint8_t {
  kBf16,  // rounded to bf16, one pass
  kFp32,  // each split into three bf16 terms, six passes
  kInt8,  // int8 products summed in int32, which wraps
  kFp8,   // widened exactly to bf16, one pass
};

// Which of the array's rates and energies applies.
constexpr std::string_view cell_type_of(ProductMode mode) {
  return mode == ProductMode::kInt8 ? "int8" : mode == ProductMode::kFp8 ? "fp8" : "bf16";
}

constexpr std::int64_t passes_of(ProductMode mode) { return mode == ProductMode::kFp32 ? 6 : 1; }

// Returns where bytes [first, first + count) of an operand are: in place, or copied to `scratch`.
using ByteReader =
    std::function<const std::byte*(std::size_t first, std::size_t count, std::byte* scratch)>;

struct ProductOperand {
  ElementType type;
  ByteReader read;
};

// Dense row-major operands, [batch][m][k] and [batch][k][n].
struct MatrixProduct {
  ProductMode mode;
  ProductOperand a, b;
  std::size_t batch, m, n, k;
  CellRules rules = {};
};

// One batch's operands as the cells take them, with each pass of fp32 as a step of its own.
struct CellOperands {
  std::size_t depth = 0;
  std::vector<std::uint16_t> a;  // [m][depth]
  std::vector<std::uint16_t> b;  // [depth][n]
};
CellOperands cell_operands(const MatrixProduct& product, std::size_t batch);

// Continues the chains in `sums`, [batch][m][n] of float or int32, or starts them if `first`.
void accumulate_product(const MatrixProduct& product, std::byte* sums, bool first);

}  // namespace tvp
