#include "compiler/ir/tensor/composed_view.h"

#include <algorithm>

namespace tvp {
namespace {

// A position in the array under `outer` is a number with one such digit for each dimension of
// `inner`. Strides compose as long as no digit overflows into the next.
struct Digit {
  std::int64_t weight, count;  // in the array under `outer`
  std::int64_t stride;         // in the array under `inner`
  std::int64_t lowest = 0, highest = 0;
};

// Outermost first, with adjacent dimensions merged.
std::vector<Digit> digits_of(const View& inner) {
  std::vector<Digit> digits;
  std::int64_t weight = 1;
  for (int d = inner.rank() - 1; d >= 0; weight *= inner.shape[d--]) {
    if (inner.shape[d] == 1) continue;
    if (!digits.empty() && inner.strides[d] == digits.back().stride * digits.back().count) {
      digits.back().count *= inner.shape[d];
    } else {
      digits.push_back({weight, inner.shape[d], inner.strides[d]});
    }
  }
  std::ranges::reverse(digits);
  return digits;
}

// Notes how far `steps` of this stride move each digit, and returns the stride under `inner`.
std::int64_t follow(std::vector<Digit>& digits, std::int64_t stride, std::int64_t steps) {
  std::int64_t result = 0;
  for (Digit& digit : digits) {
    const std::int64_t move = stride / digit.weight;
    stride %= digit.weight;
    (move < 0 ? digit.lowest : digit.highest) += move * steps;
    result += move * digit.stride;
  }
  return result;
}

}  // namespace

std::optional<View> composed(const View& outer, const View& inner) {
  if (!inner.windows.empty() || !inner.limits.empty() || element_count(inner.shape) == 0)
    return std::nullopt;
  std::vector<Digit> digits = digits_of(inner);
  if (!outer.shift.is(0) && digits.size() != 1) return std::nullopt;
  View view = outer;
  view.offset = inner.offset + follow(digits, outer.offset, 1);
  view.shift = outer.shift.is(0) ? inner.shift : inner.shift + outer.shift * digits[0].stride;
  for (Digit& digit : digits) digit.lowest = digit.highest;
  for (int d = 0; d < view.rank(); ++d)
    view.strides[d] = follow(digits, outer.strides[d], outer.shape[d] - 1);
  for (Window& window : view.windows) {
    window.stride = follow(digits, window.stride, window.size - 1);
    if (window.stride <= 0 && window.size > 1) return std::nullopt;
  }
  const auto overflows = [](const Digit& digit) {
    return digit.lowest < 0 || digit.highest >= digit.count;
  };
  return std::ranges::any_of(digits, overflows) ? std::nullopt : std::optional(view);
}

std::vector<Shape> pieces_for_composing(const View& outer, const View& inner) {
  std::vector<Shape> all;
  const std::vector<Digit> digits = digits_of(inner);
  for (int d = 0; d < outer.rank(); ++d) {
    Shape& pieces = all.emplace_back();
    const std::int64_t stride = outer.strides[d];
    std::int64_t left = outer.shape[d];
    for (const Digit& digit : digits) {
      if (stride <= 0 || digit.weight <= stride || digit.weight % stride != 0) continue;
      const std::int64_t inside = digit.weight / stride;
      if (inside >= left || left % inside != 0) continue;
      pieces.push_back(left / inside);
      left = inside;
    }
    pieces.push_back(left);
  }
  return all;
}

}  // namespace tvp
