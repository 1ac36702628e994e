#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// Makes each dimension of a Nest into its `pieces`, outermost first. Returns false, and leaves the
// kernel unusable, if a view does not allow it or if there would be over `most_dims`.
bool split_dimensions(Kernel& kernel, const std::vector<Shape>& pieces, std::int64_t most_dims);

}  // namespace tvp
