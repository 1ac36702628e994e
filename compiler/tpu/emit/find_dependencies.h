#pragma once

#include "compiler/ir/task/task.h"

namespace tvp {

// Adds to each command's `after` the earlier tasks that it must follow: those that write what it
// reads, and those that read or write what it writes. It goes by addresses, so memory that is used
// again needs no rule of its own. Of tasks that finish in order, only the latest is named.
//
// Whatever is left unordered overlaps: a prefetch of weights, the start of the next kernel, a
// collective, or a lookup on the SparseCores.
void find_dependencies(task::TaskProgram& program);

}  // namespace tvp
