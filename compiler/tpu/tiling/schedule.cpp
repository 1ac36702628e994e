#include "compiler/tpu/tiling/schedule.h"

#include <map>

#include "compiler/tpu/memory/arena.h"
#include "compiler/tpu/tiling/attention_buffers.h"
#include "compiler/tpu/tiling/claimed_tiles.h"
#include "compiler/tpu/tiling/tiling.h"
#include "support/input_error.h"

namespace tvp {
namespace {

constexpr int kPrefetchDistance = 3;  // in kernels
// Flags count in 32 bits, and a step pushes several commands into one queue.
constexpr std::int64_t kMaxSteps = std::int64_t{1} << 28;

Shape tiling_key(const Kernel& kernel, const std::vector<OperandPlace>& places, std::int64_t room) {
  const kernel::Nest& nest = *kernel.as<kernel::Nest>();
  Shape key = {room,
               nest.product ? static_cast<int>(*nest.product) : -1,
               std::ssize(nest.program),
               nest.gather ? nest.gather->dim : -1,
               nest.gather ? nest.gather->stride : 0,
               nest.scatters,
               nest.prefers_lanes,
               std::ssize(nest.prologue),
               kernel.has_run_time_size()};
  const auto append = [&](const auto& numbers) {
    key.push_back(std::ssize(numbers));
    for (const auto number : numbers) key.push_back(static_cast<std::int64_t>(number));
  };
  append(nest.space);
  append(nest.roles);
  append(nest.product_rows);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const KernelOperand& operand = kernel.operands[i];
    append(Shape{static_cast<int>(operand.use), size_of(operand.type), operand.array < 0,
                 places[i].is_in_place, places[i].is_on_chip, places[i].is_prefetched,
                 std::ssize(operand.view.windows)});
    append(operand.view.strides);
    key.push_back(operand.moved_row ? operand.moved_row->elements : 0);
    for (const Window& window : operand.view.windows) append(joined(window.steps, {window.stride}));
  }
  return key;
}

// One after another, from 0.
std::vector<TileBuffers> buffers_of(const Kernel& kernel, const std::vector<OperandPlace>& places,
                                    const Tiling& tiling, const TileGrid& grid) {
  std::vector<TileBuffers> buffers;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    TileBuffers& own = buffers.emplace_back(TileBuffers{bytes});
    if (places[i].is_in_place) continue;
    const Footprint footprint(kernel, kernel.operands[i]);
    own = {bytes, buffer_bytes(footprint.size(tiling.tile).bytes), grid.buffers(footprint)};
    bytes += own.bytes * own.count;
  }
  return buffers;
}

void place_buffers(std::vector<TileBuffers>& buffers, Arena& arena, int turn, std::uint64_t base) {
  const std::int64_t bytes = buffers.back().offset + buffers.back().bytes * buffers.back().count;
  std::optional<std::uint64_t> offset;
  for (int distance = kPrefetchDistance; bytes > 0 && !offset; --distance)
    offset = arena.take(bytes, turn - distance, turn);
  for (TileBuffers& one : buffers)
    one.offset += static_cast<std::int64_t>(base + offset.value_or(0));
}

}  // namespace

std::vector<KernelSchedule> schedule_kernels(const KernelProgram& program, const MemoryPlan& plan,
                                             const Target& target) {
  const std::uint64_t spare = (target.chip.vmem.size - plan.vmem_array_bytes) / kKiB * kKiB;
  const std::uint64_t tile_memory = target.profile.tile_memory;
  const auto room = static_cast<std::int64_t>(
      tile_memory == 0 ? spare : std::min(spare, tile_memory / kKiB * kKiB));
  Arena arena(spare);
  std::map<Shape, Tiling> known;  // by all that decides a tiling, since layers repeat
  std::vector<KernelSchedule> schedules(program.kernels.size());
  auto add_steps = [steps = std::int64_t{0}](std::int64_t more) mutable {
    steps += more;
    require(steps <= kMaxSteps, "the workload takes more than {} tiles a core on this platform",
            kMaxSteps);
  };
  for (int position = 0, turn = 0; position < std::ssize(program.kernels); ++position) {
    const Kernel& kernel = program.kernels[position];
    if (!kernel.is<kernel::Nest, kernel::Attention, kernel::Claimed>()) continue;
    KernelSchedule& schedule = schedules[position];
    const Origin& origin = program.origins[kernel.origins[0]];
    const auto in_node = [&](auto work) {
      return in_context(fmt::format("node '{}' ({})", origin.name, origin.op), work);
    };
    if (kernel.is<kernel::Attention>()) {
      schedule = in_node([&] { return schedule_attention(kernel, target, room); });
    } else if (const auto* claimed = kernel.as<kernel::Claimed>()) {
      const auto cores = static_cast<std::int64_t>(target.chip.cores);
      schedule = schedule_claimed(kernel, plan.places_of(kernel, position), cores, room);
      add_steps(ceil_div(tile_count(claimed->rows, schedule.tiling.tile), cores));
    } else {
      const std::vector<OperandPlace> places = plan.places_of(kernel, position);
      Tiling& tiling = known[tiling_key(kernel, places, room)];
      if (tiling.tile.empty())
        tiling = in_node([&] { return choose_tiling(kernel, places, target, room); });
      const TileGrid grid(kernel, tiling, static_cast<std::int64_t>(target.chip.cores));
      add_steps(grid.tiles_per_core * grid.k_steps);
      schedule = {tiling, buffers_of(kernel, places, tiling, grid)};
    }
    place_buffers(schedule.buffers, arena, turn++, plan.vmem_array_bytes);
  }
  return schedules;
}

}  // namespace tvp
