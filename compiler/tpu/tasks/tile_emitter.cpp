#include "compiler/tpu/tasks/tile_emitter.h"

#include "models/isa/address_map.h"

namespace tvp {

TileEmitter::TileEmitter(const KernelSite& site)
    : site_(site), stream_(site.stream), places_(site.plan.places_of(site.kernel, site.position)) {
  for (const KernelOperand& operand : site.kernel.operands)
    addresses_.push_back(operand.array < 0 ? 0 : stream_.code().let(site.address_of(operand)));
}

TileBuffer TileEmitter::add_buffer(std::string name, const TileBuffers& room, Shape strides,
                                   ElementType type, bool is_filled_once, std::int64_t lead) {
  using enum task::Buffer::Kind;
  task::Builder& code = stream_.code();
  const bool is_double = room.count == 2;
  const int buffer = code.add_buffer({std::move(name), isa::kVmem + room.offset,
                                      static_cast<std::uint64_t>(room.count * room.bytes),
                                      is_double        ? kDoubleTile
                                      : is_filled_once ? kTileFilledOnce
                                                       : kTile});
  const std::int64_t first = room.offset + lead;
  if (!is_double) return {buffer, {first, std::move(strides), type}};
  // Its first turn brings it to the first half.
  return {buffer,
          {code.variable(first + room.bytes), std::move(strides), type},
          2 * first + room.bytes};
}

TileBuffer TileEmitter::in_place(std::size_t operand, const Tile& tile) {
  const KernelOperand& used = site_.kernel.operands[operand];
  Shape strides = used.view.strides;
  for (std::int64_t& stride : strides) stride *= size_of(used.type);
  const Expr offset =
      stream_.code().let(distance_to(used, tile) + (addresses_[operand] - isa::kVmem));
  return {used.array, {offset, std::move(strides), used.type}};
}

void TileEmitter::turn(const std::vector<TileBuffer*>& buffers) {
  std::vector<int> turned;
  for (const TileBuffer* one : buffers) {
    if (!one->both_offsets) continue;
    stream_.code().assign(one->place.offset, *one->both_offsets - one->place.offset);
    turned.push_back(one->buffer);
  }
  if (!turned.empty()) stream_.code().turn(std::move(turned));
}

void TileEmitter::move(std::size_t operand, const TileBuffer& buffer, const Tile& tile,
                       const TileBuffer* indices) {
  const KernelOperand& moved = site_.kernel.operands[operand];
  Draft draft = dma_command(site_.kernel, moved, addresses_[operand], tile, buffer.place.offset,
                            indices == nullptr ? nullptr : &indices->place);
  if (moved.use == Use::kStore && indices != nullptr &&
      site_.kernel.as<kernel::Nest>()->runs_in_order())
    draft.wait(stream_.code().all_of(site_.dma.stores));
  push_move(operand, buffer, std::move(draft), indices);
}

void TileEmitter::push_move(std::size_t operand, const TileBuffer& buffer, Draft draft,
                            const TileBuffer* indices) {
  const KernelOperand& moved = site_.kernel.operands[operand];
  const bool stores = moved.use == Use::kStore;
  std::vector<task::Access> accesses = {KernelSite::access_to(moved), {buffer.buffer, !stores}};
  if (indices != nullptr) accesses.push_back({indices->buffer, false});
  const bool is_early = places_[operand].is_prefetched && indices == nullptr;
  stream_.push(stores     ? site_.dma.stores
               : is_early ? site_.dma.prefetches
                          : site_.dma.loads,
               std::move(draft), std::move(accesses));
}

void TileEmitter::multiply(const ProductStep& step, const Tile& tile, const TileBuffer& a,
                           const TileBuffer& b, const TileBuffer& c) {
  task::Push push = {stream_.mxus(),
                     {},
                     {{a.buffer, false}, {b.buffer, false}, {c.buffer, true}},
                     true,
                     site_.computes_after};
  for (int mxu = 0; mxu < push.queues.count; ++mxu)
    push.drafts.push_back(
        matrix_command(step, tile, mxu, {&a.place, &b.place, &c.place}, site_.kernel.is_live));
  stream_.code().push(std::move(push));
}

void TileEmitter::run(const LaneWork& work, const Tile& tile,
                      const std::vector<const TileBuffer*>& operands) {
  std::vector<const VmemTile*> places;
  for (const TileBuffer* operand : operands) places.push_back(&operand->place);
  task::Push push = {CommandStream::vpu(), {}, {}, true, site_.computes_after};
  push.drafts.push_back(vector_command(work, tile, places, site_.kernel.is_live));
  for (const LaneInstruction& instruction : work.program) {
    if (instruction.has_operand())
      push.accesses.push_back(
          {operands[instruction.operand]->buffer, instruction.step == LaneStep::kStore});
  }
  stream_.code().push(std::move(push));
}

}  // namespace tvp
