#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/ir/scalar/verify_error.h"

namespace tvp {

// Throws VerifyError unless regions nest, views stay in their arrays, each array is written before
// it is read, and lane programs use only what they have made.
void verify(const KernelProgram& program);

}  // namespace tvp
