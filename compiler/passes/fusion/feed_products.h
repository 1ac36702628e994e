#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/passes/module.h"

namespace tvp {

// Takes a kernel whose only result is an operand of one product into that product, so that the
// operand is never stored:
// - a copy that repeats its source, as of heads that share their keys, becomes a view;
// - a gather becomes the DMA that fetches each tile;
// - maps become the product's prologue, if they read far fewer bytes than they make, as from
//   quantised weights, or if the product needs each tile only once.
void feed_products(KernelProgram& program, const PassOptions& options);

}  // namespace tvp
