#include "software/compiler/schedule.h"

#include "software/compiler/tiling.h"
#include "support/input_error.h"

namespace tvp {
namespace {

constexpr int kPrefetchDistance = 3;
// Flags count in 32 bits, and a step pushes several commands into one queue.
constexpr std::int64_t kMaxSteps = std::int64_t{1} << 28;

}  // namespace

std::vector<KernelSchedule> schedule_kernels(const Graph& graph, const KernelList& list,
                                             const MemoryPlan& plan, const ChipConfig& chip) {
  const std::uint64_t spare = (chip.vmem.size - plan.vmem_array_bytes) / kKiB * kKiB;
  const std::uint64_t room = chip.compiler.tile_memory == 0
                                 ? spare
                                 : std::min(spare, chip.compiler.tile_memory / kKiB * kKiB);
  Arena arena(spare);
  std::vector<KernelSchedule> schedules;
  std::int64_t steps = 0;
  for (const Kernel& kernel : list.kernels) {
    const int position = static_cast<int>(schedules.size());
    KernelSchedule& schedule = schedules.emplace_back();
    if (!kernel.has_loops()) continue;
    const Origin& origin = graph.origin(kernel.origins[0]);
    schedule.tiling = in_context(fmt::format("node '{}' ({})", origin.name, origin.op), [&] {
      return choose_tiling(kernel, list.arrays, chip, static_cast<std::int64_t>(room));
    });
    const TileGrid grid(kernel, schedule.tiling, static_cast<std::int64_t>(chip.cores));
    steps += grid.tiles_per_core * grid.k_steps;
    require(steps <= kMaxSteps, "the workload takes more than {} tiles a core on this platform",
            kMaxSteps);

    std::int64_t bytes = 0;
    for (const KernelOperand& operand : kernel.operands) {
      TileBuffers& buffers = schedule.buffers.emplace_back();
      if (is_used_in_place(operand, list.arrays)) continue;
      const Footprint footprint(kernel, operand);
      buffers = {bytes, buffer_bytes(footprint.size(schedule.tiling.tile).bytes),
                 grid.buffers(operand.use, footprint)};
      bytes += buffers.bytes * buffers.count;
    }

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
