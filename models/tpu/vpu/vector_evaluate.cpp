#include <algorithm>
#include <vector>

#include "models/numerics/dot_lanes.h"
#include "models/tpu/vpu/lane_backend.h"
#include "models/tpu/vpu/vector_program.h"
#include "support/bytes.h"
#include "support/strided.h"

namespace tvp {
namespace {

using isa::VectorCommand;
using isa::VectorInstruction;
using isa::VectorStep;

// The program runs op by op over blocks of about this many positions, which stay in L1 cache.
constexpr std::size_t kBlockElements = 1024;

// From positions in the tile to bytes in a loaded operand's dense data.
Strided expansion_of(const VectorCommand& command, const VectorInstruction& load) {
  const isa::Operand& operand = command.operands[load.immediate];
  std::array<std::int64_t, isa::kMaxRank> strides{};
  std::int64_t stride = size_of(operand.type);
  for (int d = command.rank - 1; d >= 0; --d) {
    if (operand.strides[d] == 0) continue;
    strides[d] = stride;
    stride *= command.extents[d];
  }
  Strided walk(size_of(operand.type));
  for (int d = 0; d < command.rank; ++d) {
    if (load.per_row == 0 || !is_row_dim(command, d)) walk.add_loop(command.extents[d], strides[d]);
  }
  return walk;
}

class Evaluator {
 public:
  Evaluator(const VectorCommand& command, std::span<const VectorOperand> operands,
            LaneBackend* lane)
      : program_(program_of(command)),
        operands_(operands),
        lane_(lane),
        tile_(rows_of(command)),
        block_rows_(
            std::clamp<std::size_t>(kBlockElements / (tile_.length * tile_.inner), 1, tile_.outer)),
        scratch_(block_rows_ * tile_.length * tile_.inner * sizeof(std::int64_t)),
        expansions_(command.operand_count) {
    for (const VectorInstruction& instruction : program_) {
      const std::size_t lanes = block_rows_ * width_of(instruction);
      const bool has_value = instruction.step != VectorStep::kStore;
      const Buffer& storage =
          storage_.emplace_back(has_value ? lanes * lane_bytes(instruction.type) : 0);
      values_.push_back(storage.data());
      if (instruction.step == VectorStep::kConstant) {
        broadcast_lanes(instruction.type, &instruction.immediate, storage.data(), {1, lanes, 1});
      } else if (instruction.step == VectorStep::kLoad) {
        expansions_[instruction.immediate] = expansion_of(command, instruction);
      }
    }
  }

  void run() {
    for (std::size_t row = 0; row < tile_.outer; row += block_rows_) {
      const Rows block = {std::min(block_rows_, tile_.outer - row), tile_.length, tile_.inner};
      for (std::size_t position = 0; position < program_.size(); ++position) {
        execute(position, row, block);
      }
    }
  }

 private:
  std::size_t width_of(const VectorInstruction& instruction) const {
    return instruction.per_row != 0 ? tile_.inner : tile_.length * tile_.inner;
  }

  // Returns where the lanes are: floats that lie densely are used in place.
  const std::byte* load(const VectorInstruction& instruction, std::size_t first, std::size_t count,
                        std::byte* out) const {
    const Strided& walk = expansions_[instruction.immediate];
    TileData& data = *operands_[instruction.immediate].loaded;
    const std::size_t start = operands_[instruction.immediate].first_byte;
    const ElementType type = instruction.type;
    const std::int64_t bytes = size_of(type);
    if (walk.is_contiguous()) {
      if (type == ElementType::kF32) return data.read(start + first * bytes, count * bytes, out);
      load_lanes(type, data.read(start + first * bytes, count * bytes, scratch_.data()), bytes, out,
                 count);
      return out;
    }
    const std::byte* repeated = data.own() + start;
    const std::int64_t stride = walk.row().stride;
    const std::byte* lanes = out;
    walk.for_each_row(static_cast<std::int64_t>(first), static_cast<std::int64_t>(count),
                      [&](std::int64_t offset, std::size_t piece) {
                        if (piece == count && type == ElementType::kF32 && stride != 0) {
                          lanes = repeated + offset;
                          return;
                        }
                        load_lanes(type, repeated + offset, stride, out, piece);
                        out += piece * lane_bytes(type);
                      });
    return lanes;
  }

  void sort(std::size_t position, std::byte* out, const Rows& block) {
    const VectorInstruction& instruction = program_[position];
    const auto input = [&](std::size_t i) {
      return TypedLanes{program_[instruction.inputs[i]].type, values_[instruction.inputs[i]]};
    };
    if (last_sort_ >= position || !share_comparisons(program_[last_sort_], instruction))
      sources_ = sorted_sources(input(1), input(2), isa::sort_order(instruction.immediate), block);
    last_sort_ = position;
    move_sorted_lanes(input(0), sources_, out, block);
  }

  void map(const VectorInstruction& instruction, std::byte* out, std::size_t count) const {
    const auto [a, b, c] = instruction.inputs;
    const std::array<const void*, 3> inputs = {values_[a], values_[b], values_[c]};
    const ElementType source = program_[a].type;
    if (lane_ != nullptr)
      return lane_->map(instruction.op, instruction.type, source, inputs, out, count);
    map_lanes(instruction.op, instruction.type, source, inputs, out, count);
  }

  void execute(std::size_t position, std::size_t first_row, const Rows& block) {
    const VectorInstruction& instruction = program_[position];
    const ElementType type = instruction.type;
    const std::size_t first = first_row * width_of(instruction);
    const std::size_t count = block.outer * width_of(instruction);
    const auto a = instruction.inputs[0];
    std::byte* out = storage_[position].data();
    switch (instruction.step) {
      case VectorStep::kLoad: values_[position] = load(instruction, first, count, out); return;
      case VectorStep::kStore:
        return store_lanes(type, values_[a],
                           operands_[instruction.immediate].stored.data() + first * size_of(type),
                           count);
      case VectorStep::kMap:
        if (instruction.op == VectorOp::kBitcast && program_[a].step == VectorStep::kLoad) {
          // Read again as the other type, so that a NaN keeps the bits that it has in memory.
          VectorInstruction reload = program_[a];
          reload.type = type;
          values_[position] = load(reload, first, count, out);
          return;
        }
        return map(instruction, out, count);
      case VectorStep::kReduce: return reduce_lanes(instruction.op, type, values_[a], out, block);
      case VectorStep::kScan: return scan_lanes(instruction.op, type, values_[a], out, block);
      case VectorStep::kBroadcast: return broadcast_lanes(type, values_[a], out, block);
      case VectorStep::kSort: return sort(position, out, block);
      case VectorStep::kDot:
        return dot_lanes(values_[a], values_[instruction.inputs[1]], out, block);
      case VectorStep::kConstant: return;
    }
  }

  std::span<const VectorInstruction> program_;
  std::span<const VectorOperand> operands_;
  LaneBackend* lane_;
  Rows tile_;
  std::size_t block_rows_;
  Buffer scratch_;
  std::vector<Strided> expansions_;
  std::vector<Buffer> storage_;
  std::vector<const std::byte*> values_;
  std::size_t last_sort_ = SIZE_MAX;
  std::vector<std::uint32_t> sources_;  // that it found
};

}  // namespace

void evaluate_vector_command(const VectorCommand& command, std::span<const VectorOperand> operands,
                             LaneBackend* lane) {
  Evaluator(command, operands, lane).run();
}

}  // namespace tvp
