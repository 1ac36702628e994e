#include "compiler/tpu/tasks/tile_steps.h"

#include <algorithm>

namespace tvp {
namespace {

// One wide where none of the buffers has the dimension.
Tile tile_of(Tile tile, const std::vector<TileBuffer*>& buffers) {
  for (std::size_t d = 0; d < tile.full_size.size(); ++d) {
    if (std::ranges::none_of(buffers,
                             [&](const TileBuffer* buffer) -> bool { return buffer->dims[d]; }))
      tile.full_size[d] = 1;
  }
  return tile;
}

}  // namespace

LaneProgram::Lane LaneProgram::add(isa::VectorStep step, VectorOp op, ElementType type,
                                   bool per_row, const std::vector<Lane>& inputs,
                                   std::uint64_t immediate) {
  program_.push_back({step, op, type, per_row, {}, 0, immediate});
  std::ranges::copy(inputs, program_.back().inputs.begin());
  return static_cast<Lane>(program_.size() - 1);
}

ElementType LaneProgram::lane_type_of(Lane value) const {
  return is_float(program_[value].type) ? ElementType::kF32 : program_[value].type;
}

LaneProgram::Lane LaneProgram::load(TileBuffer& buffer) {
  operands_.push_back(loaded_.emplace_back(&buffer));
  return add(isa::VectorStep::kLoad, {}, buffer.place.type, !buffer.dims[row_dim_], {},
             operands_.size() - 1);
}

LaneProgram::Lane LaneProgram::constant(ElementType type, std::uint64_t bits) {
  return add(isa::VectorStep::kConstant, {}, type, true, {}, bits);
}

LaneProgram::Lane LaneProgram::map(VectorOp op, std::vector<Lane> inputs) {
  const auto is_per_row = [&](Lane input) { return program_[input].per_row != 0; };
  const bool per_row = std::ranges::all_of(inputs, is_per_row);
  for (Lane& input : inputs) {
    if (!per_row && is_per_row(input))
      input = add(isa::VectorStep::kBroadcast, {}, lane_type_of(input), false, {input});
  }
  return add(isa::VectorStep::kMap, op,
             is_comparison(op) ? ElementType::kBool : lane_type_of(inputs.back()), per_row, inputs);
}

LaneProgram::Lane LaneProgram::reduce(VectorOp op, Lane input) {
  return add(isa::VectorStep::kReduce, op, lane_type_of(input), true, {input});
}

void LaneProgram::store(TileBuffer& buffer, Lane value) {
  operands_.push_back(stored_.emplace_back(&buffer));
  add(isa::VectorStep::kStore, {}, buffer.place.type, program_[value].per_row != 0, {value},
      operands_.size() - 1);
}

TileBuffer TileSteps::add_buffer(std::vector<bool> dims, VmemTile place, std::vector<Queues> users,
                                 std::int64_t pitch) {
  ScalarCode& code = stream_.code();
  TileBuffer buffer = {std::move(dims), std::move(place), std::move(users), {}};
  for (std::size_t i = 0; i < buffer.users.size(); ++i) {
    buffer.used_at.push_back(code.variable(0));
    if (pitch != 0) buffer.other_used_at.push_back(code.variable(0));
  }
  if (pitch == 0) return buffer;
  buffer.both_offsets = 2 * buffer.place.offset.number() + pitch;
  buffer.place.offset = code.variable(buffer.place.offset);
  return buffer;
}

void TileSteps::turn(TileBuffer& buffer) {
  ScalarCode& code = stream_.code();
  code.assign(buffer.place.offset, buffer.both_offsets - buffer.place.offset);
  for (std::size_t i = 0; i < buffer.users.size(); ++i) {
    code.scope([&] {
      const Expr own = code.variable(buffer.used_at[i]);
      code.assign(buffer.used_at[i], buffer.other_used_at[i]);
      code.assign(buffer.other_used_at[i], own);
    });
  }
}

void TileSteps::push(Queues queues, const Draft& blank, int after_kernel, const Buffers& read,
                     const Buffers& written, const std::function<void(int, Draft&)>& describe) {
  ScalarCode& code = stream_.code();
  std::map<int, std::pair<Queues, Expr>> waits;
  const auto wait_for = [&](const TileBuffer& buffer, std::size_t user) {
    const auto [wait, is_new] =
        waits.try_emplace(buffer.users[user].first, buffer.users[user], buffer.used_at[user]);
    if (!is_new) wait->second.second = larger(wait->second.second, buffer.used_at[user]);
  };
  for (const TileBuffer* buffer : read) wait_for(*buffer, 0);
  for (const TileBuffer* buffer : written) {
    for (std::size_t user = 0; user < buffer->users.size(); ++user) wait_for(*buffer, user);
  }
  stream_.push(queues, blank, [&](int index, Draft& draft) {
    stream_.wait_for_kernel(draft, after_kernel);
    for (const auto& [first, wait] : waits) draft.wait(wait.first, wait.second);
    describe(index, draft);
  });
  for (const TileBuffer* buffer : joined(read, written)) {
    const auto user =
        std::ranges::find(buffer->users, queues.first, &Queues::first) - buffer->users.begin();
    code.assign(buffer->used_at.at(user), stream_.issued(queues));
  }
}

void TileSteps::move(const KernelOperand& operand, TileBuffer& buffer, const Tile& tile) {
  const Array& array = arrays_[operand.array];
  const Draft blank(isa::CommandKind::kDma, sizeof(isa::DmaCommand), kernel_.is_live);
  const auto describe = [&](int, Draft& draft) {
    stream_.wait_for_sparse(draft, array.sparse_count);
    describe_dma(draft, kernel_, operand, array, tile, buffer.place.offset, nullptr);
  };
  if (operand.use == Use::kStore) return push(stream_.stores(), blank, -1, {&buffer}, {}, describe);
  turn(buffer);
  push(stream_.loads(), blank, std::max(array.last_writer, previous_user_), {}, {&buffer},
       describe);
}

// Along the one dimension that leaves each MXU the fewest cycles.
Shape TileSteps::split_over_mxus(const Kernel& product, const Shape& tile) const {
  const MxuConfig& mxu = chip_.mxu;
  Shape best(tile.size(), 1);
  std::uint64_t least = kNever;
  for (int d = 0; d < product.rank(); ++d) {
    if (product.roles[d] == isa::Role::kK) continue;
    Shape share = tile, parts(tile.size(), 1);
    share[d] = ceil_div<std::int64_t>(tile[d], mxu.count);
    parts[d] = ceil_div(tile[d], share[d]);
    const auto size = [&](isa::Role role) -> std::uint64_t {
      return element_count(permuted(share, product.dims_with(role)));
    };
    const auto [on_rows, on_cols, streamed] =
        mxu.map(size(isa::Role::kM), size(isa::Role::kN), size(isa::Role::kK));
    const std::uint64_t cycles =
        size(isa::Role::kBatch) * ceil_div(on_rows, mxu.rows) * ceil_div(on_cols, mxu.cols) *
        std::max(mxu.load_cycles(), streamed / mxu.bf16_rows_per_cycle + mxu.swap_latency);
    if (4 * size(isa::Role::kBatch) * size(isa::Role::kM) * size(isa::Role::kN) >
        mxu.accumulator_size)
      continue;
    if (cycles < least) best = parts;
    least = std::min(least, cycles);
  }
  return best;
}

void TileSteps::multiply(TileBuffer& a, TileBuffer& b, TileBuffer& c, const Tile& tile) {
  using isa::Role;
  const Tile own = tile_of(tile, {&a, &b});
  Kernel product;
  product.space = own.full_size;
  product.product = kernel_.product;
  for (int d = 0; d < product.rank(); ++d)
    product.roles.push_back(!c.dims[d]   ? Role::kK
                            : !b.dims[d] ? Role::kM
                            : a.dims[d]  ? Role::kBatch
                                         : Role::kN);
  const Shape parts = split_over_mxus(product, own.full_size);
  push(stream_.mxus(), {isa::CommandKind::kMatrix, sizeof(isa::MatrixCommand), kernel_.is_live},
       stream_.kernel() - 1, {&a, &b}, {&c}, [&](int mxu, Draft& draft) {
         describe_product(draft, product, own, parts, mxu, {a.place, b.place, c.place});
         draft.as<isa::MatrixCommand>().first = draft.as<isa::MatrixCommand>().last = 1;
       });
}

void TileSteps::run(const LaneProgram& program, const Tile& tile) {
  Kernel lanes;
  lanes.space = tile.full_size;
  lanes.roles.assign(lanes.rank(), isa::Role::kM);
  lanes.roles[program.row_dim_] = isa::Role::kK;
  lanes.program = program.program_;
  std::vector<VmemTile> places;
  for (const TileBuffer* operand : program.operands_) places.push_back(operand->place);
  push(
      CommandStream::vpu(),
      {isa::CommandKind::kVector, isa::vector_command_bytes(lanes.program.size()), kernel_.is_live},
      stream_.kernel() - 1, program.loaded_, program.stored_, [&](int, Draft& draft) {
        describe_program(draft, lanes, tile_of(tile, program.operands_), places);
      });
}

}  // namespace tvp
