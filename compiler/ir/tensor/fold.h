#pragma once

#include <optional>

#include "compiler/ir/tensor/graph.h"

// Constant folding: the only arithmetic that the host does. No --precision narrows it.
namespace tvp {

// The contents of a value that decides a shape. Inputs that it depends on become constants; one
// that was not given is an InputError.
Tensor fold_shape_operand(const Value& value);

// The one number that a static value holds everywhere, if it does.
std::optional<double> uniform_value(const Value& value);

// Turns each static node that the chip will read into a constant.
void fold_constants(Graph& graph);

// The elements of a view of a constant, in row-major order, as `type`.
SharedBytes read_constant(const Value& value, ElementType type);
void read_constant(const Value& value, ElementType type, std::byte* out);

}  // namespace tvp
