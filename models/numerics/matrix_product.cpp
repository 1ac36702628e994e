#include "models/numerics/matrix_product.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/numerics/float_formats.h"
#include "models/numerics/kernels.h"
#include "models/numerics/lanes.h"
#include "support/arithmetic.h"
#include "support/bytes.h"
#include "support/strided.h"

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
enum Piece : std::uint8_t { kHigh, kFiniteHigh, kMiddle, kLow };
using Passes = std::array<Piece, 6>;
constexpr Passes kLeftTerms = {kLow, kFiniteHigh, kMiddle, kMiddle, kFiniteHigh, kHigh};
constexpr Passes kRightTerms = {kFiniteHigh, kLow, kMiddle, kFiniteHigh, kMiddle, kHigh};

float truncated(float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & kBf16Bits);
}

// A finite value stays finite in its own type: float16's largest would round up to 2^16.
void round_to_bf16(ElementType type, float* values, std::size_t count) {
  std::array<std::uint16_t, 256> narrow;
  for (std::size_t first = 0; first < count; first += narrow.size()) {
    const std::size_t some = std::min(narrow.size(), count - first);
    kernels().narrow_bf16_saturating(values + first, narrow.data(), some);
    kernels().widen_bf16(narrow.data(), values + first, some);
  }
  for (std::size_t i = 0; type == ElementType::kF16 && i < count; ++i) {
    if (std::fabs(values[i]) == 0x1p16F) values[i] = std::copysign(0x1.FEp15F, values[i]);
  }
}

// Turns `count` stored elements into cell operands. Element i of pass p goes to
// out[i * element_step + p * pass_step].
void prepare(ProductMode mode, ElementType type, const std::byte* in, std::size_t count, float* out,
             const Passes& terms, std::size_t element_step, std::size_t pass_step) {
  const auto widen = [&](std::size_t first, std::size_t some, float* to) {
    if (type != ElementType::kI8)
      return load_lanes(type, in + first * size_of(type), size_of(type), to, some);
    std::copy_n(reinterpret_cast<const std::int8_t*>(in) + first, some, to);
  };
  if (mode != ProductMode::kFp32) {
    widen(0, count, out);
    if (type == ElementType::kF32 || type == ElementType::kF16) round_to_bf16(type, out, count);
    return;
  }
  constexpr std::size_t kTogether = 256;
  std::array<std::array<float, kTogether>, 4> pieces;
  for (std::size_t first = 0; first < count; first += kTogether) {
    const std::size_t some = std::min(kTogether, count - first);
    widen(first, some, pieces[kHigh].data());
    for (std::size_t i = 0; i < some; ++i) {
      const auto bits = std::bit_cast<std::uint32_t>(pieces[kHigh][i]);
      const std::uint32_t if_finite = (bits & 0x7F800000) != 0x7F800000 ? ~0U : 0;
      const auto value = std::bit_cast<float>(bits & if_finite);
      const float high = pieces[kFiniteHigh][i] = truncated(value);
      const float middle = pieces[kMiddle][i] = truncated(value - high);
      pieces[kLow][i] = truncated(value - high - middle);
      pieces[kHigh][i] = std::bit_cast<float>(bits & (kBf16Bits | ~if_finite));
    }
    for (std::size_t p = 0; p < terms.size(); ++p)
      copy_elements(reinterpret_cast<std::byte*>(out + first * element_step + p * pass_step),
                    static_cast<std::int64_t>(4 * element_step),
                    reinterpret_cast<const std::byte*>(pieces[terms[p]].data()), 4,
                    static_cast<std::int64_t>(some), 4);
  }
}

void add_wrapping(const float* partial, std::uint32_t* sums, std::size_t n, bool first) {
  for (std::size_t i = 0; i < n; ++i) {
    sums[i] = (first ? 0 : sums[i]) + static_cast<std::uint32_t>(static_cast<int>(partial[i]));
  }
}

class Multiplier {
 public:
  explicit Multiplier(const MatrixProduct& product)
      : product_(product),
        passes_(static_cast<std::size_t>(passes_of(product.mode))),
        depth_(std::min(kBlockDepth / passes_, product.k)),
        rows_(ceil_div(product.m, ceil_div(product.m, kBlockRows))),
        a_row_bytes_(product.k * size_of(product.a.type)),
        b_row_bytes_(product.n * size_of(product.b.type)),
        left_stride_(depth_ * passes_ + (depth_ < product.k ? kRowPadding : 0)),
        b_is_ready_(product.mode == ProductMode::kBf16 && product.b.type == ElementType::kBf16),
        is_integer_(product.mode == ProductMode::kInt8),
        a_scratch_(rows_ * a_row_bytes_),
        b_scratch_(depth_ * b_row_bytes_),
        left_(rows_ * left_stride_ * sizeof(float)),
        right_(b_is_ready_ ? 0 : depth_ * passes_ * product.n * sizeof(float)),
        partial_(is_integer_ ? rows_ * product.n * sizeof(float) : 0) {}

  void run(std::byte* sums, bool first) {
    const auto& [mode, a, b, batches, m, n, k, rules] = product_;
    for (std::size_t batch = 0; batch < batches; ++batch) {
      for (std::size_t row = 0; row < m; row += rows_) {
        const std::size_t rows = std::min(rows_, m - row);
        const std::byte* a_rows =
            a.read((batch * m + row) * a_row_bytes_, rows * a_row_bytes_, a_scratch_.data());
        std::byte* block = sums + (batch * m + row) * n * sizeof(float);
        for (std::size_t done = 0; done < k; done += depth_) {
          const std::size_t depth = std::min(depth_, k - done);
          prepare_left(a_rows + done * size_of(a.type), rows, depth);
          if (row == 0 || depth < k) prepare_right(batch * k + done, depth);
          multiply(rows, depth, block, first && done == 0);
        }
        if (!is_integer_) kernels().canonicalise(reinterpret_cast<float*>(block), block, rows * n);
      }
    }
  }

 private:
  void prepare_left(const std::byte* from, std::size_t rows, std::size_t depth) {
    const std::size_t together = depth == product_.k ? rows : 1;
    for (std::size_t i = 0; i < rows; i += together) {
      prepare(product_.mode, product_.a.type, from + i * a_row_bytes_, together * depth,
              left_.as<float>() + i * left_stride_, kLeftTerms, passes_, 1);
    }
  }

  void prepare_right(std::size_t first_row, std::size_t depth) {
    const std::size_t n = product_.n;
    weights_ = product_.b.read(first_row * b_row_bytes_, depth * b_row_bytes_, b_scratch_.data());
    if (b_is_ready_) return;
    for (std::size_t i = 0; i < depth; ++i) {
      prepare(product_.mode, product_.b.type, weights_ + i * b_row_bytes_, n,
              right_.as<float>() + i * passes_ * n, kRightTerms, 1, n);
    }
    weights_ = right_.data();
  }

  void multiply(std::size_t rows, std::size_t depth, std::byte* sums, bool first) const {
    const std::size_t n = product_.n;
    kernels().multiply_add({.a = left_.as<float>(),
                            .b = weights_,
                            .b_is_bf16 = b_is_ready_,
                            .c = reinterpret_cast<float*>(is_integer_ ? partial_.data() : sums),
                            .m = rows,
                            .n = n,
                            .k = depth * passes_,
                            .a_stride = left_stride_,
                            .b_stride = n,
                            .c_stride = n,
                            .from_zero = first || is_integer_});
    if (is_integer_)
      add_wrapping(partial_.as<float>(), reinterpret_cast<std::uint32_t*>(sums), rows * n, first);
  }

  const MatrixProduct& product_;
  std::size_t passes_;
  std::size_t depth_, rows_;  // of a block
  std::size_t a_row_bytes_, b_row_bytes_, left_stride_;
  bool b_is_ready_, is_integer_;
  Buffer a_scratch_, b_scratch_, left_, right_, partial_;
  const std::byte* weights_ = nullptr;
};

// Rows [first, first + rows) of an operand. Its passes go side by side, or one below the other.
std::vector<std::uint16_t> bit_patterns(ProductMode mode, const ProductOperand& operand,
                                        std::size_t first, std::size_t rows, std::size_t length,
                                        bool is_left) {
  const auto passes = static_cast<std::size_t>(passes_of(mode));
  const Buffer scratch(length * size_of(operand.type));
  std::vector<float> values(length * passes);
  std::vector<std::uint16_t> bits;
  for (std::size_t row = first; row < first + rows; ++row) {
    prepare(mode, operand.type, operand.read(row * scratch.size(), scratch.size(), scratch.data()),
            length, values.data(), is_left ? kLeftTerms : kRightTerms, is_left ? passes : 1,
            is_left ? 1 : length);
    for (const float value : values)
      bits.push_back(mode == ProductMode::kInt8 ? static_cast<int>(value) & 0xFF : to_bf16(value));
  }
  return bits;
}

void accumulate_by_rules(const MatrixProduct& product, std::uint32_t* sums, bool first) {
  for (std::size_t batch = 0; batch < product.batch; ++batch) {
    const auto [depth, a, b] = cell_operands(product, batch);
    for (std::size_t i = 0; i < product.m * product.n; ++i, ++sums) {
      *sums = add_column(product.rules, product.mode == ProductMode::kInt8, first ? 0 : *sums,
                         std::span(a).subspan(i / product.n * depth, depth), &b[i % product.n],
                         product.n);
    }
  }
}

}  // namespace

CellOperands cell_operands(const MatrixProduct& product, std::size_t batch) {
  const auto& [mode, a, b, batches, m, n, k, rules] = product;
  return {k * passes_of(mode), bit_patterns(mode, a, batch * m, m, k, true),
          bit_patterns(mode, b, batch * k, k, n, false)};
}

void accumulate_product(const MatrixProduct& product, std::byte* sums, bool first) {
  if (product.rules == CellRules{}) return Multiplier(product).run(sums, first);
  accumulate_by_rules(product, reinterpret_cast<std::uint32_t*>(sums), first);
}

}  // namespace tvp
