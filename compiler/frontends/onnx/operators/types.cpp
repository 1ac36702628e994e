#include "compiler/frontends/onnx/operators/shared.h"
#include "support/input_error.h"

namespace tvp::onnx {

Value as_real(const Value& x) {
  if (is_float(x.type())) return x;
  return cast(x, size_of(x.type()) <= 2 ? ElementType::kF32 : ElementType::kF64);
}

Value as_indices(const Value& x) {
  require(!is_float(x.type()), "indices are {}, not integers", name_of(x.type()));
  return cast(x, ElementType::kI64);
}

Value read_on_chip(const Value& x) {
  Value copy = materialise(x);
  if (x.elements() > 0) copy.node->is_static = false;
  return copy;
}

}  // namespace tvp::onnx
