#pragma once

#include <string>
#include <vector>

#include "compiler/ir/tensor/graph.h"

namespace tvp::onnx {

// As numpy.einsum. Operands are contracted in pairs, from the left.
Value einsum(std::string equation, const std::vector<Value>& operands);

}  // namespace tvp::onnx
