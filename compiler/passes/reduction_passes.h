#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// `compiler.reduction_passes`. As in XLA, a reduction that follows no product ends its kernel, and
// the elementwise work in front of it is done again for later users, in place of being stored.
void separate_reductions(Graph& graph);

}  // namespace tvp
