#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// Whether the change gives no weight to any key after a query's own, the queries being the last of
// the keys. It reads the constants among `operands`, which are views over kAttentionDims, and holds
// for any values of the others. So it finds a causal mask however that is spelt.
bool masks_later_keys(const ScoreChange& change, const std::vector<Value>& operands,
                      const Shape& space);

}  // namespace tvp
