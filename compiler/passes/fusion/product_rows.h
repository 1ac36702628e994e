#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/passes/module.h"

namespace tvp {

// Joins a batch of shallow products, as of attention's scores, with the nest that reduces the rows
// of its one result, the array `result`. Those rows are then reduced on each tile of sums, and
// never stored. Returns nullopt if the two do not go together.
std::optional<Kernel> with_rows(const Kernel& product, const Kernel& rows, int result,
                                const PassOptions& limits);

}  // namespace tvp
