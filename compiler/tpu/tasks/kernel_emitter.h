#pragma once

#include "compiler/tpu/emit/command_stream.h"
#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

// Writes the loops in which each core pushes the commands for its share of a kernel's tiles.
void emit_kernel(CommandStream& stream, const Kernel& kernel, const KernelSchedule& schedule,
                 const std::vector<Array>& arrays, const ChipConfig& chip);

}  // namespace tvp
