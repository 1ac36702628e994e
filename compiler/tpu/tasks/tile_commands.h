#pragma once

#include <vector>

#include "compiler/tpu/emit/command_stream.h"
#include "compiler/tpu/tiling/footprint.h"

// Fills in the descriptors that work on one tile of a kernel.
namespace tvp {

struct Tile {
  Shape full_size;
  // Along each dimension of the kernel. At an edge, the extent is less than the full size.
  std::vector<Expr> start;
  std::vector<Expr> extent;
};

// An operand's part of a tile, in VMEM.
struct VmemTile {
  Expr offset;
  Shape strides;  // in bytes, along each dimension of the kernel
  ElementType type;
};

// The address of the operand's element at the tile's start, were there no padding.
Expr address_of(const KernelOperand& operand, const Array& array, const Tile& tile);

// Moves the operand's tile from its array to VMEM at `offset`, or back if it is a store.
// `indices` is the VMEM tile of a gathered operand's indices.
void describe_dma(Draft& draft, const Kernel& kernel, const KernelOperand& operand,
                  const Array& array, const Tile& tile, const Expr& offset,
                  const VmemTile* indices);

// The share of MXU number `mxu`, which may be nothing.
void describe_product(Draft& draft, const Kernel& kernel, const Tile& tile, const Shape& mxu_parts,
                      int mxu, const std::array<VmemTile, 3>& abc);

void describe_program(Draft& draft, const Kernel& kernel, const Tile& tile,
                      const std::vector<VmemTile>& operands);

}  // namespace tvp
