#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// A batch of shallow products, as of attention's scores, with the kernel that reduces rows of its
// one result run on each tile of sums. Nothing if they do not go together.
std::optional<Kernel> with_rows(const Kernel& product, const Kernel& rows, int result,
                                std::int64_t longest_row);

}  // namespace tvp
