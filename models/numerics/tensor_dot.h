#pragma once

#include <cstddef>
#include <span>

#include "models/numerics/small_floats.h"

// The arithmetic of NVIDIA's tensor cores. docs/gpu-numerics.md states the rules.
namespace tvp {

struct TensorRule {
  FloatFormat input, output;
  std::size_t block;     // products that are added before one rounding
  int aligned_bits;      // of a term's fraction, that are kept when it is aligned to the largest
  int result_bits = 23;  // of an fp32 result's fraction

  // fp8 has a path of its own only under wgmma, whose result is short.
  bool widens() const { return input.bits() == 8 && result_bits == 23; }
};

inline constexpr std::size_t kTensorColumns = 16;
inline constexpr std::size_t kLongestTensorDot = 64;

// c += a * b, all row-major and exact in their formats. The rows of b and c are padded to a
// multiple of kTensorColumns, with zeros. k is at most kLongestTensorDot.
struct TensorTile {
  std::size_t m, n, k;
  const float* a;
  const float* b;
  float* c;

  std::size_t pitch() const { return (n + kTensorColumns - 1) / kTensorColumns * kTensorColumns; }
};

void tensor_product(const TensorRule& rule, const TensorTile& tile);

// One block, for any values: the definition that the SIMD code is tested against.
float tensor_block(const TensorRule& rule, std::span<const float> a, std::span<const float> b,
                   float c);

// For fp32 sums. Returns false, having done nothing, if a value is extreme or special.
bool simd_tensor_product(const TensorRule& rule, const TensorTile& tile);

}  // namespace tvp
