#pragma once

#include "models/gpu/lanes/lane_functions.h"
#include "models/gpu/tensor/matrix_layouts.h"

namespace tvp::gpu {

// `work` reads the rows of the left, the right and the addend.
void multiply(const MatrixProduct& product, const LaneWork& work, const Registers& registers);

// Between a matrix's chunks and its fragment, each a run of rows.
void chunks_to_fragment(const MatrixTransfer& transfer, const Lanes* chunks, Lanes* fragment);
void fragment_to_chunks(const MatrixTransfer& transfer, const Lanes* fragment, Lanes* chunks);

}  // namespace tvp::gpu
