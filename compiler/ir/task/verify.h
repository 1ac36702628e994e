#pragma once

#include "compiler/ir/scalar/verify_error.h"
#include "compiler/ir/task/task.h"

namespace tvp::task {

// Throws VerifyError unless variables are declared before their use, commands fit their descriptors
// and need only earlier tasks, tiles are written before they are read, and no dependency could
// cross a branch.
void verify(const TaskProgram& program);

}  // namespace tvp::task
