#include "models/numerics/dot_lanes.h"

#include <algorithm>

#include "support/bytes.h"

namespace tvp {
namespace {

Buffer rounded_to_bf16(const void* lanes, std::size_t count) {
  const Buffer narrow(count * sizeof(std::uint16_t));
  Buffer wide(count * sizeof(float));
  store_lanes(ElementType::kBf16, lanes, narrow.data(), count);
  load_lanes(ElementType::kBf16, narrow.data(), sizeof(std::uint16_t), wide.data(), count);
  return wide;
}

}  // namespace

// A double holds the product exactly, and has over twice a float's bits. So to round the sum first
// to a double gives what a fused multiply-add does.
void dot_lanes(const void* a, const void* b, void* out, Rows rows) {
  const std::size_t count = rows.outer * rows.length * rows.inner;
  const Buffer lefts = rounded_to_bf16(a, count), rights = rounded_to_bf16(b, count);
  const auto* left = reinterpret_cast<const float*>(lefts.data());
  const auto* right = reinterpret_cast<const float*>(rights.data());
  auto* sums = static_cast<float*>(out);
  std::fill_n(sums, rows.outer * rows.inner, 0.0F);
  for (std::size_t row = 0; row < rows.outer; ++row, sums += rows.inner) {
    for (std::size_t k = 0; k < rows.length; ++k, left += rows.inner, right += rows.inner) {
      for (std::size_t lane = 0; lane < rows.inner; ++lane)
        sums[lane] =
            static_cast<float>(double{sums[lane]} + double{left[lane]} * double{right[lane]});
    }
  }
}

}  // namespace tvp
