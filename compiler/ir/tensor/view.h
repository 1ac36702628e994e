#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "compiler/data/tensor.h"
#include "compiler/ir/scalar/expr.h"
#include "support/strided.h"

namespace tvp {

using Axes = std::vector<int>;

// An axis of the source that is reached through a bounds check: its coordinate is
// start + sum(steps[d] * position[d]), and outside [0, size) the view's fill value is read.
// Padding and sliding windows are both this.
struct Window {
  std::int64_t size;
  std::int64_t stride;
  std::int64_t start;
  Shape steps;  // never negative

  auto operator<=>(const Window&) const = default;
};

// A dimension whose size is a run-time scalar, from 1 up to the bound that the view's shape gives.
// The positions past it are neither read nor written.
struct Limit {
  int dim;
  Expr size;

  auto operator<=>(const Limit&) const = default;
};

// Where each position of `shape` lies in a flat array, in elements. A dimension of size 1 always
// has a stride of 0, so that equal views compare equal.
struct View {
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;
  std::vector<Window> windows = {};
  double fill = 0;
  Expr shift = 0;                  // added to `offset` at run time
  std::vector<Limit> limits = {};  // by rising dimension

  static View dense(const Shape& shape);

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_dense() const { return *this == dense(shape); }
  // Whether its place or a size is known only at run time.
  bool is_run_time() const { return !shift.is(0) || !limits.empty(); }
  // The size along `dim` at run time.
  Expr extent(int dim) const;
  void set_limit(int dim, const Expr& size);
  // Whether moving along `dim` reaches another element.
  bool varies(int dim) const;
  // The dimensions as they nest in memory, outermost first. Those that do not vary stay in place.
  Axes memory_order() const;

  View permuted(const Axes& order) const;
  // Returns nullopt if the elements would have to move, or a limited dimension would be split.
  std::optional<View> reshaped(const Shape& to) const;
  // By NumPy's rules.
  View broadcast(const Shape& to) const;
  // Dimension d becomes dimension places[d] of `to`, and the view repeats along the others.
  View spread(const Shape& to, const Axes& places) const;
  View sliced(int dim, std::int64_t start, std::int64_t count, std::int64_t step = 1) const;
  // With every dimension that does not vary cut to size 1.
  View compact() const;

  // Of a view without windows, relative to `offset`.
  Strided walk(std::int64_t element_bytes) const;

  auto operator<=>(const View&) const = default;
};

// The distinct elements that one row of the view spans, the gaps of dilated windows included.
std::int64_t row_span(const View& view, const std::vector<bool>& along);

// As in "strides [8, 1] from 16".
std::string to_string(const View& view);

Axes all_axes(int rank);
Axes inverse(const Axes& order);
Shape broadcast_shape(const Shape& a, const Shape& b);

template <class T>
std::vector<T> permuted(const std::vector<T>& values, const Axes& order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const int axis : order) result.push_back(values[axis]);
  return result;
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Entries [begin, end).
template <class T>
std::vector<T> part(const std::vector<T>& values, int begin, int end) {
  return {values.begin() + begin, values.begin() + end};
}

// Whether dimensions `outer` and `inner` could be walked as one.
bool are_adjacent(const View& view, int outer, int inner);

}  // namespace tvp
