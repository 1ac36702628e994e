#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/tpu/target_config.h"

namespace tvp {

// `compiler.tiled_layouts`. XLA stores arrays in tiles that are as wide as a vector register, and a
// DMA moves whole tiles. So this pads the rows of the arrays between products to whole registers,
// and has a load of part of a register's width fetch all of it.
void use_tiled_layouts(KernelProgram& program, const Target& target);

}  // namespace tvp
