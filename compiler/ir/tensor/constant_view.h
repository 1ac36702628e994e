#pragma once

#include "compiler/ir/tensor/view.h"

namespace tvp {

// A view of elements that lie on the host.
struct ConstantView {
  SharedBytes data;
  ElementType type;
  View view;

  // All elements in row-major order, converted to `to`.
  SharedBytes read(ElementType to) const;
  void read(ElementType to, std::byte* out) const;
  // Elements [first, first + count) of that order, in their own type.
  void read_some(std::int64_t first, std::int64_t count, std::byte* out) const;
};

}  // namespace tvp
