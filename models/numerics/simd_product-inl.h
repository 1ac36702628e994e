// The MXU's kernel, compiled once for each Highway target. It vectorises across rows and columns
// and never across k, so each sum stays one chain of fused multiply-adds in rising k.
#if defined(TVP_SIMD_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TVP_SIMD_PRODUCT_INL_H
#undef TVP_SIMD_PRODUCT_INL_H
#else
#define TVP_SIMD_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "models/numerics/simd_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tvp::HWY_NAMESPACE {

// Six rows of sums, a row of weights and one broadcast operand fill the host's vector registers.
inline constexpr std::size_t kPatchRows = 6;
inline constexpr std::size_t kWidePatch = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
// A panel of weights this deep stays in the host's L1 cache.
inline constexpr std::size_t kPanelDepth = 4096 / (kWidePatch * hn::MaxLanes(kFloats));

template <std::size_t Rows, std::size_t Vectors>
HWY_NOINLINE void multiply_patch(const float* a, std::size_t a_stride, const float* panel,
                                 std::size_t depth, float* c, std::size_t c_stride,
                                 bool from_zero) {
  const std::size_t lanes = hn::Lanes(kFloats);
  Floats sums[Rows][Vectors];
#pragma GCC unroll 32
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    const float* at = c + i / Vectors * c_stride + i % Vectors * lanes;
    sums[i / Vectors][i % Vectors] = from_zero ? hn::Zero(kFloats) : hn::LoadU(kFloats, at);
  }
#pragma GCC unroll 4
  for (std::size_t k = 0; k < depth; ++k) {
    Floats weights[Vectors];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      weights[v] = hn::Load(kFloats, panel + (k * Vectors + v) * lanes);
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      const Floats operand = splat(a[r * a_stride + k]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[r][v] = hn::MulAdd(operand, weights[v], sums[r][v]);
      }
    }
  }
#pragma GCC unroll 32
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    float* at = c + i / Vectors * c_stride + i % Vectors * lanes;
    hn::StoreU(sums[i / Vectors][i % Vectors], kFloats, at);
  }
}

// Copies weights [0, k) x [column, column + columns) into `panel`, padded with zeros to its width.
template <std::size_t Vectors>
HWY_INLINE void pack_panel(const ProductBlock& block, std::size_t column, std::size_t columns,
                           float* panel) {
  const std::size_t lanes = hn::Lanes(kFloats);
  const auto* halves = static_cast<const std::uint16_t*>(block.b) + column;
  const auto* floats = static_cast<const float*>(block.b) + column;
  for (std::size_t at = 0; at < block.k * block.b_stride; at += block.b_stride) {
    if (columns == Vectors * lanes) {
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors * lanes; j += lanes) {
        hn::Store(
            block.b_is_bf16 ? load_bf16(halves + at + j) : hn::LoadU(kFloats, floats + at + j),
            kFloats, panel + j);
      }
    } else {
      fill(0, panel, Vectors * lanes);
      for (std::size_t j = 0; j < columns; ++j) {
        panel[j] = block.b_is_bf16 ? from_bf16(halves[at + j]) : floats[at + j];
      }
    }
    panel += Vectors * lanes;
  }
}

template <std::size_t Vectors>
void multiply_panel(const ProductBlock& block, std::size_t column, std::size_t columns) {
  constexpr std::size_t kMaxWidth = Vectors * hn::MaxLanes(kFloats);
  constexpr std::array kPatches = {multiply_patch<1, Vectors>, multiply_patch<2, Vectors>,
                                   multiply_patch<3, Vectors>, multiply_patch<4, Vectors>,
                                   multiply_patch<5, Vectors>, multiply_patch<6, Vectors>};
  HWY_ALIGN float panel[kPanelDepth * kMaxWidth];
  HWY_ALIGN float edge[kPatchRows * kMaxWidth];
  if (columns < kMaxWidth) fill(0, edge, std::size(edge));
  pack_panel<Vectors>(block, column, columns, panel);

  for (std::size_t row = 0; row < block.m;) {
    // Seven or eight rows go as two patches that are both tall enough to hide the FMA's latency.
    const std::size_t left = block.m - row;
    const std::size_t rows = left == 7 || left == 8 ? 4 : std::min(kPatchRows, left);
    const float* a = block.a + row * block.a_stride;
    float* c = block.c + row * block.c_stride + column;
    if (columns == Vectors * hn::Lanes(kFloats)) {
      kPatches[rows - 1](a, block.a_stride, panel, block.k, c, block.c_stride, block.from_zero);
    } else {
      for (std::size_t r = 0; r < rows && !block.from_zero; ++r) {
        std::copy_n(c + r * block.c_stride, columns, edge + r * kMaxWidth);
      }
      kPatches[rows - 1](a, block.a_stride, panel, block.k, edge, kMaxWidth, block.from_zero);
      for (std::size_t r = 0; r < rows; ++r) {
        std::copy_n(edge + r * kMaxWidth, columns, c + r * block.c_stride);
      }
    }
    row += rows;
  }
}

// One column, as in a depthwise convolution, would leave a vector's other lanes idle.
inline void multiply_column(const ProductBlock& block) {
  std::array<float, kPanelDepth> weights;
  for (std::size_t k = 0; k < block.k; ++k) {
    weights[k] = block.b_is_bf16
                     ? from_bf16(static_cast<const std::uint16_t*>(block.b)[k * block.b_stride])
                     : static_cast<const float*>(block.b)[k * block.b_stride];
  }
  for (std::size_t row = 0; row < block.m; ++row) {
    float sum = block.from_zero ? 0 : block.c[row * block.c_stride];
    for (std::size_t k = 0; k < block.k; ++k)
      sum = std::fma(block.a[row * block.a_stride + k], weights[k], sum);
    block.c[row * block.c_stride] = sum;
  }
}

inline void multiply_add(const ProductBlock& whole) {
  const std::size_t lanes = hn::Lanes(kFloats);
  const std::size_t weight_bytes = whole.b_is_bf16 ? 2 : 4;
  for (std::size_t k = 0; k < whole.k; k += kPanelDepth) {
    ProductBlock block = whole;
    block.a += k;
    block.b = static_cast<const std::byte*>(whole.b) + k * whole.b_stride * weight_bytes;
    block.k = std::min(kPanelDepth, whole.k - k);
    block.from_zero = whole.from_zero && k == 0;
    for (std::size_t column = 0; column < block.n; column += kWidePatch * lanes) {
      const std::size_t columns = std::min(kWidePatch * lanes, block.n - column);
      if (block.n == 1) {
        multiply_column(block);
      } else if (columns <= lanes) {
        multiply_panel<1>(block, column, columns);
      } else if (columns <= 2 * lanes) {
        multiply_panel<2>(block, column, columns);
      } else if (columns <= 3 * lanes) {
        multiply_panel<std::min<std::size_t>(3, kWidePatch)>(block, column, columns);
      } else {
        multiply_panel<kWidePatch>(block, column, columns);
      }
    }
  }
}

}  // namespace tvp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
