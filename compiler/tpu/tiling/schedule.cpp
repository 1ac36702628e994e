#include "compiler/tpu/tiling/schedule.h"

#include "compiler/tpu/tiling/attention_buffers.h"
#include "compiler/tpu/tiling/tiling.h"
#include "models/isa/address_map.h"
#include "support/input_error.h"

namespace tvp {
namespace {

constexpr int kPrefetchDistance = 3;
// Flags count in 32 bits, and a step pushes several commands into one queue.
constexpr std::int64_t kMaxSteps = std::int64_t{1} << 28;

Shape tiling_key(const Kernel& kernel, const std::vector<Array>& arrays, std::int64_t room) {
  Shape key = {room, kernel.product ? static_cast<int>(*kernel.product) : -1,
               std::ssize(kernel.program), kernel.gather_dim, kernel.index_stride};
  const auto append = [&](const auto& numbers) {
    key.push_back(std::ssize(numbers));
    for (const auto number : numbers) key.push_back(static_cast<std::int64_t>(number));
  };
  append(kernel.space);
  append(kernel.roles);
  append(kernel.product_rows);
  for (const KernelOperand& operand : kernel.operands) {
    const Array* array = operand.array < 0 ? nullptr : &arrays[operand.array];
    append(Shape{static_cast<int>(operand.use), size_of(operand.type),
                 is_used_in_place(operand, arrays), array != nullptr && array->address < isa::kHbm,
                 array != nullptr && array->first_writer < 0, std::ssize(operand.view.windows)});
    append(operand.view.strides);
    for (const Window& window : operand.view.windows) append(joined(window.steps, {window.stride}));
  }
  return key;
}

// One after another, from 0.
std::vector<TileBuffers> buffers_of(const Kernel& kernel, const Tiling& tiling,
                                    const TileGrid& grid, const std::vector<Array>& arrays) {
  std::vector<TileBuffers> buffers;
  std::int64_t bytes = 0;
  for (const KernelOperand& operand : kernel.operands) {
    TileBuffers& own = buffers.emplace_back(TileBuffers{bytes});
    if (is_used_in_place(operand, arrays)) continue;
    const Footprint footprint(kernel, operand);
    own = {bytes, buffer_bytes(footprint.size(tiling.tile).bytes),
           grid.buffers(operand.use, footprint)};
    bytes += own.bytes * own.count;
  }
  return buffers;
}

}  // namespace

std::vector<KernelSchedule> schedule_kernels(const Graph& graph, const KernelList& list,
                                             const MemoryPlan& plan, const ChipConfig& chip,
                                             TilingCache& known) {
  const std::uint64_t spare = (chip.vmem.size - plan.vmem_array_bytes) / kKiB * kKiB;
  const auto room = static_cast<std::int64_t>(
      chip.compiler.tile_memory == 0 ? spare
                                     : std::min(spare, chip.compiler.tile_memory / kKiB * kKiB));
  Arena arena(spare);
  std::vector<KernelSchedule> schedules;
  std::int64_t steps = 0;
  for (const Kernel& kernel : list.kernels) {
    const int position = static_cast<int>(schedules.size());
    KernelSchedule& schedule = schedules.emplace_back();
    const Origin& origin = graph.origin(kernel.origins[0]);
    const auto in_node = [&](auto work) {
      return in_context(fmt::format("node '{}' ({})", origin.name, origin.op), work);
    };
    if (kernel.attention != nullptr) {
      schedule = in_node([&] { return schedule_attention(kernel, chip, room); });
    } else if (kernel.has_loops()) {
      Tiling& tiling = known[tiling_key(kernel, list.arrays, room)];
      if (tiling.tile.empty())
        tiling = in_node([&] { return choose_tiling(kernel, list.arrays, chip, room); });
      const TileGrid grid(kernel, tiling, static_cast<std::int64_t>(chip.cores));
      steps += grid.tiles_per_core * grid.k_steps;
      require(steps <= kMaxSteps, "the workload takes more than {} tiles a core on this platform",
              kMaxSteps);
      schedule = {tiling, buffers_of(kernel, tiling, grid, list.arrays), -1};
    } else {
      continue;
    }

    const TileBuffers& last = schedule.buffers.back();
    const std::int64_t bytes = last.offset + last.bytes * last.count;
    std::optional<Arena::Block> block;
    if (bytes == 0) block = {0, -1};
    for (int distance = kPrefetchDistance; !block; --distance) {
      block = arena.take(bytes, std::max(position - distance, 0), position);
    }
    schedule.previous_user = block->previous_user;
    for (TileBuffers& buffers : schedule.buffers) {
      buffers.offset += static_cast<std::int64_t>(plan.vmem_array_bytes + block->offset);
    }
  }
  return schedules;
}

}  // namespace tvp
