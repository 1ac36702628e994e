#pragma once

#include "compiler/ir/scalar/verify_error.h"
#include "compiler/ir/tensor/graph.h"

namespace tvp {

// Throws VerifyError unless every needed node keeps the rules of operations.h. The message
// says that the graph is the one `after` this step.
void verify(const Graph& graph, std::string_view after);

// Whether every position of the view lies in an array of that many elements, when its shift is 0.
bool stays_inside(const View& view, std::int64_t elements);

}  // namespace tvp
