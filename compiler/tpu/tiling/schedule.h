#pragma once

#include <map>
#include <vector>

#include "compiler/tpu/memory/memory_plan.h"
#include "compiler/tpu/tiling/tile_grid.h"

namespace tvp {

// Where an operand's tiles pass through VMEM. No buffers means that it is used in place.
struct TileBuffers {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;  // of each
  std::int64_t count = 0;
};

struct KernelSchedule {
  Tiling tiling;
  std::vector<TileBuffers> buffers;  // for each operand
  int previous_user;                 // the last kernel before this one to use that VMEM, or -1
};

// The tilings found so far, on one chip, by all that decided them.
using TilingCache = std::map<Shape, Tiling>;

// Tiles each kernel, and keeps its buffers clear of the few kernels before it where VMEM allows, so
// that its first loads overlap their work.
std::vector<KernelSchedule> schedule_kernels(const Graph& graph, const KernelList& list,
                                             const MemoryPlan& plan, const ChipConfig& chip,
                                             TilingCache& known);

}  // namespace tvp
