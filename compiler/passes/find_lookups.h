#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// Turns each gather of whole rows from a weight or an input into a kLookup, together with the
// weighting, sum and mean that pool it.
void find_lookups(const Graph& graph, Precision precision);

}  // namespace tvp
