#include "models/numerics/matrix_product.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/numerics/float_formats.h"
#include "models/numerics/kernels.h"
#include "models/numerics/lanes.h"
#include "support/arithmetic.h"
#include "support/bytes.h"

namespace tvp {
namespace {

// A block of the left operand, as floats, stays in the host's L2 cache. 256 int8 products also
// sum exactly in a float, which lets int8 share the float kernel.
constexpr std::size_t kBlockDepth = 256;
constexpr std::size_t kBlockRows = 240;
// Keeps the rows of a block out of each other's cache sets.
constexpr std::size_t kRowPadding = 16;

// The terms of an fp32 operand. kFiniteHigh is 0 for an infinity or NaN, so that it meets the
// other operand's high term alone, and infinity times 1 is not infinity times 0 as well.
enum Term : std::uint8_t { kHigh, kFiniteHigh, kMiddle, kLow };
using Passes = std::array<Term, 6>;
constexpr Passes kLeftTerms = {kLow, kFiniteHigh, kMiddle, kMiddle, kFiniteHigh, kHigh};
constexpr Passes kRightTerms = {kFiniteHigh, kLow, kMiddle, kFiniteHigh, kMiddle, kHigh};

float truncated(float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & kBf16Bits);
}

std::array<float, 4> split_terms(float value) {
  if (!std::isfinite(value)) return {value, 0, 0, 0};
  const float high = truncated(value);
  const float middle = truncated(value - high);
  return {high, high, middle, truncated(value - high - middle)};
}

// Turns `count` stored elements into cell operands. Element i of pass p goes to
// out[i * element_step + p * pass_step].
void prepare(ProductMode mode, ElementType type, const std::byte* in, std::size_t count, float* out,
             const Passes& terms, std::size_t element_step, std::size_t pass_step) {
  if (mode == ProductMode::kInt8) {
    std::copy_n(reinterpret_cast<const std::int8_t*>(in), count, out);
  } else if (mode == ProductMode::kBf16) {
    load_lanes(type, in, size_of(type), out, count);
    for (std::size_t i = 0; type == ElementType::kF32 && i < count; ++i) {
      out[i] = from_bf16(to_bf16(out[i]));
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      const auto parts = split_terms(type == ElementType::kF32
                                         ? load_unaligned<float>(in + 4 * i)
                                         : from_bf16(load_unaligned<std::uint16_t>(in + 2 * i)));
      for (std::size_t p = 0; p < terms.size(); ++p) {
        out[i * element_step + p * pass_step] = parts[terms[p]];
      }
    }
  }
}

void add_wrapping(const float* partial, std::uint32_t* sums, std::size_t n, bool first) {
  for (std::size_t i = 0; i < n; ++i) {
    sums[i] = (first ? 0 : sums[i]) + static_cast<std::uint32_t>(static_cast<int>(partial[i]));
  }
}

}  // namespace

void accumulate_product(const MatrixProduct& product, std::byte* sums, bool first) {
  const auto [mode, a_type, b_type, a, b, m, n, k] = product;
  const auto passes = static_cast<std::size_t>(passes_of(mode));
  const std::size_t most_depth = std::min(kBlockDepth / passes, k);
  const std::size_t most_rows = ceil_div(m, ceil_div(m, kBlockRows));
  const std::size_t a_stride = most_depth * passes + kRowPadding;
  const bool b_is_ready = mode == ProductMode::kBf16 && b_type == ElementType::kBf16;
  const bool integer = mode == ProductMode::kInt8;

  const Buffer left(most_rows * a_stride * sizeof(float));
  const Buffer right(b_is_ready ? 0 : most_depth * passes * n * sizeof(float));
  const Buffer partial(integer ? most_rows * n * sizeof(float) : 0);

  for (std::size_t k0 = 0; k0 < k; k0 += most_depth, first = false) {
    const std::size_t depth = std::min(most_depth, k - k0);
    const std::byte* weights = b + k0 * n * size_of(b_type);
    for (std::size_t i = 0; !b_is_ready && i < depth; ++i) {
      prepare(mode, b_type, weights + i * n * size_of(b_type), n,
              right.as<float>() + i * passes * n, kRightTerms, 1, n);
    }
    for (std::size_t m0 = 0; m0 < m; m0 += most_rows) {
      const std::size_t rows = std::min(most_rows, m - m0);
      for (std::size_t i = 0; i < rows; ++i) {
        prepare(mode, a_type, a + ((m0 + i) * k + k0) * size_of(a_type), depth,
                left.as<float>() + i * a_stride, kLeftTerms, passes, 1);
      }
      std::byte* row_sums = sums + m0 * n * sizeof(float);
      kernels().multiply_add({.a = left.as<float>(),
                              .b = b_is_ready ? weights : right.data(),
                              .b_is_bf16 = b_is_ready,
                              .c = reinterpret_cast<float*>(integer ? partial.data() : row_sums),
                              .m = rows,
                              .n = n,
                              .k = depth * passes,
                              .a_stride = a_stride,
                              .b_stride = n,
                              .c_stride = n,
                              .from_zero = first || integer});
      if (integer) {
        add_wrapping(partial.as<float>(), reinterpret_cast<std::uint32_t*>(row_sums), rows * n,
                     first);
      }
    }
  }
}

}  // namespace tvp
