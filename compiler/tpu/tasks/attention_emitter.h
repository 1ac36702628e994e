#pragma once

#include "compiler/tpu/emit/command_stream.h"
#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

// Attention with an online softmax, or a gradient of it. Tiles that are wholly masked are skipped.
void emit_attention(CommandStream& stream, const Kernel& kernel, const KernelSchedule& schedule,
                    const std::vector<Array>& arrays, const ChipConfig& chip);

}  // namespace tvp
