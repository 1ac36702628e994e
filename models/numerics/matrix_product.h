#pragma once

#include <cstddef>
#include <cstdint>

#include "models/numerics/element_type.h"

namespace tvp {

// How operands become what the cells multiply. The values are part of the command encoding.
enum class ProductMode : std::uint8_t {
  kBf16,  // rounded to bf16, one pass
  kFp32,  // each split into three bf16 terms, six passes
  kInt8,  // int8 products summed in int32, which wraps
};

constexpr std::int64_t passes_of(ProductMode mode) { return mode == ProductMode::kFp32 ? 6 : 1; }

// Dense row-major operands, [m][k] and [k][n].
struct MatrixProduct {
  ProductMode mode;
  ElementType a_type, b_type;
  const std::byte* a;
  const std::byte* b;
  std::size_t m, n, k;
};

// Continues the chains in `sums`, [m][n] of float or int32, or starts them if `first`.
void accumulate_product(const MatrixProduct& product, std::byte* sums, bool first);

}  // namespace tvp
