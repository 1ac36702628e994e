#pragma once

#include <cstddef>
#include <cstdint>

#include "models/numerics/vector_op.h"

namespace tvp {

// A row is reduced into this many interleaved partial results, which are then combined in halves.
inline constexpr std::size_t kReductionWays = 32;

// c[i][j] = fma(a[i][k], b[k][j], c[i][j]) for k = 0, 1, ... Strides are in elements.
struct ProductBlock {
  const float* a;
  const void* b;  // bf16 bit patterns, or floats
  bool b_is_bf16;
  float* c;
  std::size_t m, n, k;
  std::size_t a_stride, b_stride, c_stride;
  bool from_zero;  // the sums start at +0 instead of c
};

// The loops that host time goes into. Every set gives the same bits, up to which NaN a NaN is;
// the narrowing kernels and canonicalise() settle that before a value reaches memory.
// Pointers that are `void` need no alignment.
struct Kernels {
  const char* name;
  void (*widen_bf16)(const void* in, float* out, std::size_t n);
  void (*narrow_bf16_saturating)(const float* in, void* out, std::size_t n);
  void (*canonicalise)(const float* in, void* out, std::size_t n);
  void (*fill)(float value, float* out, std::size_t n);
  void (*select)(const std::int64_t* condition, const float* a, const float* b, float* out,
                 std::size_t n);
  void (*compare)(VectorOp op, const float* a, const float* b, std::int64_t* out, std::size_t n);
  // Any other float operation; `b` is not read for one that takes a single operand.
  void (*map)(VectorOp op, const float* a, const float* b, float* out, std::size_t n);
  float (*reduce)(VectorOp op, const float* in, std::size_t n);
  void (*multiply_add)(const ProductBlock& block);
};

// Plain scalar loops: the definition that every SIMD target is tested against.
const Kernels& reference_kernels();

// The best set for this processor.
const Kernels& kernels();

}  // namespace tvp
