#pragma once

#include "compiler/tpu/memory/memory_plan.h"
#include "compiler/tpu/tiling/tile_grid.h"

namespace tvp {

// Searches for the tiling with the lowest estimated time whose buffers take at most `vmem_bytes`.
// The estimate only steers this choice: no reported cycle comes from it.
Tiling choose_tiling(const Kernel& kernel, const std::vector<OperandPlace>& places,
                     const Target& target, std::int64_t vmem_bytes);

}  // namespace tvp
