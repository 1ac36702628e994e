#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/tpu/target_config.h"

// How a product goes onto the chip's units, apart from its tiles.
namespace tvp {

// A batch of products of one row or one column, such as a depthwise convolution, fills few cells of
// an MXU. Returns whether it is one, and the VPU's lanes would give it the same bits.
bool can_multiply_in_lanes(const Kernel& kernel, const Target& target);

// `compiler.thin_products` = `lanes`. As in XLA, those that are no convolution go to the VPU,
// whatever the tiles' estimate says.
void prefer_lanes_for_thin_products(KernelProgram& program, const Target& target);

// `compiler.packed_axes`. With a convolution's channels in the lanes, it takes a shuffle to bring
// those of several taps into one fold. Returns the summed dimensions along which each tap takes
// folds of its own.
Axes unpacked_taps(const Kernel& kernel, const Target& target);

}  // namespace tvp
