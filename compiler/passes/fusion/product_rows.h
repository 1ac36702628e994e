#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/passes/module.h"

namespace tvp {

// Joins a batch of shallow products with the nest that reduces the rows of its one result, the
// array `result`. Those rows are then reduced on each tile of sums, and stored only if `result` has
// other readers. Returns nullopt if the two do not go together.
std::optional<Kernel> with_rows(const Kernel& product, const Kernel& rows, int result,
                                bool has_other_readers, const PassOptions& limits);

}  // namespace tvp
