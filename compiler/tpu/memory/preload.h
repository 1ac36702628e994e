#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/tpu/emit/command_stream.h"

// `compiler.preload`, which is XLA's cross-program prefetch: nothing computes until the largest
// matrix operand that fits is on the chip.
namespace tvp {

// Puts a kernel in front, and points the operand's readers at its copy.
void add_preload(KernelList& list, const ChipConfig& chip);

void emit_preload(CommandStream& stream, const Kernel& kernel, const std::vector<Array>& arrays);

}  // namespace tvp
