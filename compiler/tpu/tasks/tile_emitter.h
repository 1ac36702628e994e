#pragma once

#include "compiler/tpu/tasks/kernel_site.h"
#include "compiler/tpu/tasks/tile_commands.h"
#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

// A tile in VMEM: in a buffer of its own, or in place in an array.
struct TileBuffer {
  int buffer;  // of the task program
  VmemTile place;
  // Of a double buffer: the sum of its halves' offsets.
  std::optional<std::int64_t> both_offsets = std::nullopt;
};

// Pushes the loads, products, lane programs and stores of one kernel, a tile at a time. Each names
// the buffers that it uses, and its waits follow from those later. So a caller only has to push
// them in an order that would be right if they ran in turn.
class TileEmitter {
 public:
  explicit TileEmitter(const KernelSite& site);

  bool is_in_place(std::size_t operand) const { return places_[operand].is_in_place; }

  // Of the operand's first element.
  const Expr& address_of(std::size_t operand) const { return addresses_[operand]; }
  // A double buffer, if `room` has a count of 2. The tile starts `lead` bytes into each half.
  TileBuffer add_buffer(std::string name, const TileBuffers& room, Shape strides, ElementType type,
                        bool is_filled_once, std::int64_t lead = 0);
  // The tile of an operand that is used in place.
  TileBuffer in_place(std::size_t operand, const Tile& tile);
  // Switches those that are double buffers to their other halves.
  void turn(const std::vector<TileBuffer*>& buffers);

  // A load or a store, as the operand is. A gathered or scattered operand needs its `indices`.
  void move(std::size_t operand, const TileBuffer& buffer, const Tile& tile,
            const TileBuffer* indices = nullptr);
  // The same, with a descriptor that the caller has made.
  void push_move(std::size_t operand, const TileBuffer& buffer, Draft draft,
                 const TileBuffer* indices = nullptr);
  void multiply(const ProductStep& step, const Tile& tile, const TileBuffer& a, const TileBuffer& b,
                const TileBuffer& c);
  // `operands` are those that the program names.
  void run(const LaneWork& work, const Tile& tile, const std::vector<const TileBuffer*>& operands);

 private:
  const KernelSite& site_;
  CommandStream& stream_;
  std::vector<OperandPlace> places_;
  std::vector<Expr> addresses_;  // of each operand's first element
};

}  // namespace tvp
