// Commands on buffers in VMEM, for kernels of several products. Each command waits for those that
// last used its buffers, so the caller only has to push them in an order that would be right in
// turn.
#pragma once

#include "compiler/tpu/tasks/tile_commands.h"

namespace tvp {

struct TileBuffer {
  std::vector<bool> dims;  // of the kernel, that it has
  VmemTile place;
  std::vector<Queues> users;  // the one that writes it first
  std::vector<Expr> used_at;  // each one's count at its latest use
  // With two copies: the sum of their offsets, and the other's counts.
  std::int64_t both_offsets = 0;
  std::vector<Expr> other_used_at = {};
};

// A VPU program in the making. A value has one element a row, unless an operand has more.
class LaneProgram {
 public:
  using Lane = std::uint8_t;

  explicit LaneProgram(int row_dim) : row_dim_(row_dim) {}

  Lane load(TileBuffer& buffer);
  Lane constant(ElementType type, std::uint64_t bits);
  Lane map(VectorOp op, std::vector<Lane> inputs);
  Lane reduce(VectorOp op, Lane input);
  void store(TileBuffer& buffer, Lane value);

 private:
  friend class TileSteps;

  Lane add(isa::VectorStep step, VectorOp op, ElementType type, bool per_row,
           const std::vector<Lane>& inputs, std::uint64_t immediate = 0);
  ElementType lane_type_of(Lane value) const;

  int row_dim_;
  std::vector<isa::VectorInstruction> program_;
  std::vector<TileBuffer*> operands_, loaded_, stored_;
};

class TileSteps {
 public:
  // `previous_user` is the last kernel to have used the buffers' VMEM.
  TileSteps(CommandStream& stream, const Kernel& kernel, const std::vector<Array>& arrays,
            const ChipConfig& chip, int previous_user)
      : stream_(stream),
        kernel_(kernel),
        arrays_(arrays),
        chip_(chip),
        previous_user_(previous_user) {}

  // A second copy, if `pitch` is not 0, lies so far on.
  TileBuffer add_buffer(std::vector<bool> dims, VmemTile place, std::vector<Queues> users,
                        std::int64_t pitch);
  // Moves it to its other copy.
  void turn(TileBuffer& buffer);
  // A load or a store, as the operand is.
  void move(const KernelOperand& operand, TileBuffer& buffer, const Tile& tile);
  // Sums over the dimensions that `c` lacks.
  void multiply(TileBuffer& a, TileBuffer& b, TileBuffer& c, const Tile& tile);
  void run(const LaneProgram& program, const Tile& tile);

 private:
  using Buffers = std::vector<TileBuffer*>;

  void push(Queues queues, const Draft& blank, int after_kernel, const Buffers& read,
            const Buffers& written, const std::function<void(int, Draft&)>& describe);
  Shape split_over_mxus(const Kernel& product, const Shape& tile) const;

  CommandStream& stream_;
  const Kernel& kernel_;
  const std::vector<Array>& arrays_;
  const ChipConfig& chip_;
  int previous_user_;
};

}  // namespace tvp
