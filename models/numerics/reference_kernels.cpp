#include <algorithm>
#include <array>
#include <cmath>

#include "models/numerics/float_formats.h"
#include "models/numerics/kernels.h"
#include "models/numerics/scalar_loops.h"
#include "support/bytes.h"

namespace tvp {
namespace {

float bf16_at(const void* array, std::size_t index) {
  return from_bf16(load_unaligned<std::uint16_t>(static_cast<const std::byte*>(array) + 2 * index));
}

void widen_bf16(const void* in, float* out, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) out[i] = bf16_at(in, i);
}

void narrow_bf16_saturating(const float* in, void* out, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    store_unaligned(static_cast<std::byte*>(out) + 2 * i, to_bf16_saturating(in[i]));
  }
}

void canonicalise(const float* in, void* out, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    store_unaligned(static_cast<std::byte*>(out) + 4 * i, canonical(in[i]));
  }
}

void fill(float value, float* out, std::size_t n) { std::fill_n(out, n, value); }

float reduce(VectorOp op, const float* in, std::size_t n) {
  std::array<float, kReductionWays> partial{};
  std::size_t ways = std::min(n, kReductionWays);
  std::copy_n(in, ways, partial.begin());
  for (std::size_t i = ways; i < n; i += kReductionWays) {
    lane::map_real(op, partial.data(), in + i, partial.data(), std::min(kReductionWays, n - i));
  }
  for (std::size_t half = kReductionWays / 2; half > 0; half /= 2) {
    if (ways <= half) continue;
    lane::map_real(op, partial.data(), partial.data() + half, partial.data(), ways - half);
    ways = half;
  }
  return partial[0];
}

void multiply_add(const ProductBlock& block) {
  for (std::size_t i = 0; i < block.m; ++i) {
    float* sums = block.c + i * block.c_stride;
    if (block.from_zero) std::fill_n(sums, block.n, 0.0F);
    for (std::size_t k = 0; k < block.k; ++k) {
      for (std::size_t j = 0; j < block.n; ++j) {
        const std::size_t at = k * block.b_stride + j;
        const float weight =
            block.b_is_bf16 ? bf16_at(block.b, at) : static_cast<const float*>(block.b)[at];
        sums[j] = std::fma(block.a[i * block.a_stride + k], weight, sums[j]);
      }
    }
  }
}

}  // namespace

const Kernels& reference_kernels() {
  static constexpr Kernels kReference = {
      .name = "scalar",
      .widen_bf16 = widen_bf16,
      .narrow_bf16_saturating = narrow_bf16_saturating,
      .canonicalise = canonicalise,
      .fill = fill,
      .select = lane::select<float>,
      .compare = lane::compare<float>,
      .map = lane::map_real<float>,
      .reduce = reduce,
      .multiply_add = multiply_add,
  };
  return kReference;
}

}  // namespace tvp
