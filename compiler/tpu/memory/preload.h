#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/tpu/target_config.h"

namespace tvp {

// `compiler.preload`, which is XLA's cross-program prefetch: nothing computes until the largest
// matrix operand that fits is on the chip. This puts a Copy in front, and points the products that
// read the operand at the copy.
void add_preload(KernelProgram& program, const Target& target);

}  // namespace tvp
