#include "compiler/tpu/tasks/tile_commands.h"

#include <cstring>

#include "models/isa/address_map.h"

namespace tvp {
namespace {

using task::Draft;

// The kernel IR knows no chip, but numbers these as the descriptors do.
static_assert(static_cast<isa::Role>(Role::kK) == isa::Role::kK &&
              static_cast<isa::VectorStep>(LaneStep::kDot) == isa::VectorStep::kDot);

Expr dot(const std::vector<Expr>& position, const Shape& steps) {
  Expr sum = 0;
  for (std::size_t d = 0; d < steps.size(); ++d) sum = sum + position[d] * steps[d];
  return sum;
}

Expr coordinate(const Window& window, const Tile& tile) {
  return dot(tile.start, window.steps) + window.start;
}

std::uint64_t fill_bits(const KernelOperand& operand) {
  const Tensor value = make_tensor(std::vector{operand.view.fill}, {}).converted(operand.type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, value.bytes.data(), value.bytes.size());
  return bits;
}

void set_padding(Draft& draft, isa::DmaDim& dim, const Window& window, const Shape& space,
                 const Tile& tile, const Expr& extent) {
  const Footprint::Axis whole = {-1, &window, 0};
  const Expr first = coordinate(window, tile);
  if (window.start < 0) draft.set(dim.lead, smaller(larger(0 - first, 0), extent));
  if (window.start + whole.extent(space) > window.size) {
    draft.set(dim.trail, smaller(larger(first + extent - window.size, 0), extent));
  }
}

void set_operand(Draft& draft, isa::Operand& operand, const VmemTile& tile, const Axes& dims,
                 const Shape& corner) {
  std::int64_t skipped = 0;
  for (std::size_t d = 0; d < corner.size(); ++d) skipped += corner[d] * tile.strides[d];
  draft.set(operand.offset, tile.offset + skipped);
  operand.type = tile.type;
  for (std::size_t i = 0; i < dims.size(); ++i)
    operand.strides[i] = static_cast<std::int32_t>(tile.strides[dims[i]]);
}

// Descriptors leave out the dimensions in which a tile is one wide.
Axes wide(Axes dims, const Tile& tile) {
  std::erase_if(dims, [&](int d) { return tile.full_size[d] == 1; });
  return dims;
}

}  // namespace

Expr distance_to(const KernelOperand& operand, const Tile& tile) {
  Expr element = dot(tile.start, operand.view.strides);
  for (const Window& window : operand.view.windows)
    element = element + coordinate(window, tile) * window.stride;
  return element * size_of(operand.type);
}

Draft dma_command(const Kernel& kernel, const KernelOperand& operand, const Expr& address,
                  const Tile& tile, const Expr& offset, const VmemTile* indices) {
  const bool stores = operand.use == Use::kStore, scatters = stores && indices != nullptr;
  Draft draft(isa::CommandKind::kDma,
              scatters ? sizeof(isa::ScatteringDmaCommand) : sizeof(isa::DmaCommand),
              kernel.is_live || operand.use == Use::kIndices);
  if (const auto combine = scatters ? kernel.as<kernel::Nest>()->combine : std::nullopt) {
    auto& scatter = draft.as<isa::ScatteringDmaCommand>();
    scatter.combines = 1;
    scatter.op = *combine;
    scatter.type = operand.type;
  }
  auto& command = draft.as<isa::DmaCommand>();
  const Footprint footprint(kernel, operand);
  const std::int64_t lead = footprint.lead(tile.full_size);
  draft.set(stores ? command.target : command.source, distance_to(operand, tile) + address - lead);
  draft.set(stores ? command.source : command.target, offset + (isa::kVmem - lead));
  command.element_bytes = static_cast<std::uint8_t>(size_of(operand.type));
  command.fill = fill_bits(operand);

  const Shape vmem_strides = footprint.axis_strides(tile.full_size);
  for (std::size_t i = 0; i < vmem_strides.size(); ++i) {
    const Footprint::Axis& axis = footprint.axes()[i];
    const bool is_padded = stores && operand.moved_row && axis.stride == 1;
    if (!Footprint::is_needed(axis, tile.full_size) && !is_padded) continue;
    if (axis.is_gathered) {
      draft.set(command.gather.indices, indices->offset + isa::kVmem);
      command.gather.limit = kernel.as<kernel::Nest>()->gather.value().limit;
      command.gather.index_bytes = static_cast<std::uint8_t>(size_of(indices->type));
      command.gather.dim = command.rank;
    }
    isa::DmaDim& dim = command.dims.at(command.rank++);
    const Expr extent =
        axis.is_widened(tile.full_size) ? axis.row->elements : axis.extent(tile.extent);
    // The DMA makes the padding after a row that it stores.
    const MovedRow row = is_padded ? *operand.moved_row : MovedRow();
    const Expr padding =
        row.used == 0 ? 0 : (tile.start[axis.dim] + extent) / row.used * (row.elements - row.used);
    draft.set(dim.extent, extent + padding);
    if (row.used > 0) draft.set(dim.trail, padding);
    (stores ? dim.target_stride : dim.source_stride) = axis.stride * size_of(operand.type);
    (stores ? dim.source_stride : dim.target_stride) = vmem_strides[i];
    if (axis.window != nullptr)
      set_padding(draft, dim, *axis.window, operand.view.shape, tile, extent);
  }
  return draft;
}

Draft matrix_command(const ProductStep& step, const Tile& tile, int mxu,
                     const std::array<const VmemTile*, 3>& abc, bool is_live) {
  Draft draft(isa::CommandKind::kMatrix, sizeof(isa::MatrixCommand), is_live);
  auto& command = draft.as<isa::MatrixCommand>();
  command.mode = step.mode;
  draft.set(command.first, step.is_first);
  draft.set(command.last, step.is_last);
  const Shape& parts = step.mxu_parts;
  const bool is_idle = mxu >= element_count(parts);
  const Axes dims = is_idle ? Axes() : wide(all_axes(static_cast<int>(parts.size())), tile);
  command.rank = static_cast<std::uint8_t>(is_idle ? 1 : dims.size());

  Shape corner(parts.size());
  std::int64_t rest = mxu;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const int d = dims[i];
    const std::int64_t share = ceil_div(tile.full_size[d], parts[d]);
    corner[d] = rest % parts[d] * share;
    rest /= parts[d];
    command.roles.at(i) = static_cast<isa::Role>(step.roles[d]);
    draft.set(command.extents.at(i), parts[d] == 1
                                         ? tile.extent[d]
                                         : smaller(larger(tile.extent[d] - corner[d], 0), share));
  }
  set_operand(draft, command.a, *abc[0], dims, corner);
  set_operand(draft, command.b, *abc[1], dims, corner);
  set_operand(draft, command.c, *abc[2], dims, corner);
  return draft;
}

Draft vector_command(const LaneWork& work, const Tile& tile,
                     const std::vector<const VmemTile*>& operands, bool is_live) {
  Draft draft(isa::CommandKind::kVector, isa::vector_command_bytes(work.program.size()), is_live);
  auto& command = draft.as<isa::VectorCommand>();
  // The row's dimensions go together, inside all others but one that is innermost in memory.
  const Axes row = wide(work.row, tile);
  Axes dims = wide(work.dims, tile);
  std::erase_if(dims, [&](int d) { return std::ranges::count(row, d) > 0; });
  if (!row.empty()) {
    const bool has_inner = wide(work.dims, tile).back() != row.back();
    command.row_begin = static_cast<std::uint8_t>(dims.size() - (has_inner ? 1 : 0));
    command.row_end = static_cast<std::uint8_t>(command.row_begin + row.size());
    dims.insert(dims.begin() + command.row_begin, row.begin(), row.end());
  }
  command.rank = static_cast<std::uint8_t>(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i)
    draft.set(command.extents.at(i), tile.extent[dims[i]]);

  for (const LaneInstruction& instruction : work.program) {
    isa::VectorInstruction& encoded = command.program.at(command.instruction_count++);
    encoded.step = static_cast<isa::VectorStep>(instruction.step);
    encoded.op = instruction.op;
    encoded.type = instruction.type;
    encoded.per_row = instruction.per_row && !work.row.empty();
    std::ranges::copy(instruction.inputs, encoded.inputs.begin());
    draft.set(encoded.immediate,
              instruction.has_operand() ? command.operand_count : instruction.bits);
    if (instruction.step == LaneStep::kSort)
      encoded.immediate = isa::sort_immediate(instruction.order);
    if (instruction.has_operand())
      set_operand(draft, command.operands.at(command.operand_count++),
                  *operands[instruction.operand], dims, {});
  }
  return draft;
}

}  // namespace tvp
