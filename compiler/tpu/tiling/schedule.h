#pragma once

#include "compiler/tpu/memory/memory_plan.h"
#include "compiler/tpu/tiling/tile_grid.h"

namespace tvp {

// Where an operand's tiles pass through VMEM. A count of 0 means that it is used in place.
struct TileBuffers {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;  // of each
  std::int64_t count = 0;
};

// Of a Nest, an Attention or a Claimed.
struct KernelSchedule {
  Tiling tiling;
  std::vector<TileBuffers> buffers;  // for each operand
  // Of an Attention. A large tile goes as two halves that take turns, so that the MXUs work on one
  // while the VPU works on the other. Each has its own copy of the buffers that it does not share.
  std::int64_t halves = 1;
};

// Tiles each kernel. Where VMEM allows, its buffers stay clear of those of the few kernels before
// it, so that it can start while they run.
std::vector<KernelSchedule> schedule_kernels(const KernelProgram& program, const MemoryPlan& plan,
                                             const Target& target);

}  // namespace tvp
