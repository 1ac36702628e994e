#pragma once

#include "compiler/tpu/memory/memory_plan.h"

// `compiler.tiled_layouts`. XLA stores arrays in tiles that are as wide as a vector register, and a
// DMA moves whole tiles.
namespace tvp {

// Pads the rows of the arrays between products to whole registers.
void pad_rows(KernelProgram& program, const Target& target);

// Has a store to HBM write that padding, and a load of part of a register's width fetch all of it.
void move_whole_registers(KernelProgram& program, const MemoryPlan& plan, const Target& target);

}  // namespace tvp
