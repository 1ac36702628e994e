#include "models/gpu/sm/launch.h"

#include <fmt/ranges.h>

#include "models/gpu/memory/unified_memory.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kLongestGridSide = 65535, kDeepestBlock = 64;
constexpr std::uint64_t kFewestRegisters = 16;
constexpr std::uint64_t kBufferAlignment = 512;

std::uint64_t warps_in_registers(const RegisterConfig& file, std::uint64_t registers) {
  return file.count / file.parts / round_up(kWarpSize * registers, file.unit) * file.parts;
}

void check_shape(const Function& entry, const LaunchRequest& request, const GpuConfig& config) {
  const auto& [grid, block, dynamic_shared, registers, stack_bytes] = request;
  const Limits& limits = config.limits;
  const std::uint64_t deepest_grid = config.capability < 20 ? 1 : kLongestGridSide;
  require(grid[0] <= limits.grid_x && grid[1] <= kLongestGridSide && grid[2] <= deepest_grid,
          "the grid is {}, and this GPU takes at most {}x{}x{}", fmt::join(grid, "x"),
          limits.grid_x, kLongestGridSide, deepest_grid);
  require(std::ranges::max(block) <= limits.block_threads &&
              volume(block) <= limits.block_threads && block[2] <= kDeepestBlock,
          "the block is {}, and this GPU takes at most {} threads, and {} along z",
          fmt::join(block, "x"), limits.block_threads, kDeepestBlock);
  require(entry.most_threads == 0 || volume(block) <= entry.most_threads,
          "the block has {} threads, and the kernel was compiled for at most {}", volume(block),
          entry.most_threads);
  require(entry.required_block.empty() || std::ranges::equal(entry.required_block, block),
          "the kernel was compiled for a block of {}", fmt::join(entry.required_block, "x"));
  require(registers <= config.registers.per_thread,
          "a thread has at most {} registers on this GPU, and not {}", config.registers.per_thread,
          registers);
}

// An estimate must not refuse a launch, so it is held to what lets the block fit.
std::uint64_t register_budget(const Function& entry, const LaunchRequest& request,
                              const GpuConfig& config) {
  std::uint64_t budget = config.registers.per_thread;
  if (request.registers > 0) return budget;
  if (entry.most_registers > 0)
    budget = std::min(budget, std::max(entry.most_registers, kFewestRegisters));
  const std::uint64_t warps =
      ceil_div(std::max(volume(request.block), entry.most_threads), kWarpSize) *
      std::max<std::uint64_t>(entry.least_blocks, 1);
  while (budget > kFewestRegisters &&
         warps_in_registers(config.registers, budget) < std::min(warps, config.limits.warps))
    --budget;
  return budget;
}

}  // namespace

std::uint64_t GpuJob::register_bytes() const {
  std::uint64_t most = 0;
  for (const Launch& launch : launches)
    most = std::max(most, launch.resident_warps() * launch.kernel->rows * sizeof(Lanes));
  return most;
}

Occupancy occupancy_of(const GpuConfig& config, std::uint64_t threads, std::uint64_t registers,
                       std::uint64_t shared_bytes) {
  const std::uint64_t warps = ceil_div(threads, kWarpSize);
  const std::uint64_t shared = round_up(shared_bytes + config.shared.reserved, config.shared.unit);
  const std::array<std::pair<std::uint64_t, std::string_view>, 4> limits = {
      {{config.limits.warps / warps, "warps"},
       {config.limits.blocks, "blocks"},
       {warps_in_registers(config.registers, registers) / warps, "registers"},
       {shared == 0 ? kNever : config.shared.sizes.back() / shared, "shared memory"}}};
  const auto [blocks, limit] =
      std::ranges::min(limits, {}, [](const auto& one) { return one.first; });
  return {blocks, limit, shared, *std::ranges::lower_bound(config.shared.sizes, blocks * shared)};
}

Launch plan_launch(const ModuleImage& image, const Function& entry, const LaunchRequest& request,
                   const GpuConfig& config, std::uint64_t clock) {
  check_shape(entry, request, config);
  const KernelOptions options = {clock, register_budget(entry, request, config),
                                 request.stack_bytes};
  Launch launch = {std::make_shared<const Kernel>(decode_kernel(image, entry, config, options)),
                   request.grid, request.block, request.dynamic_shared};
  launch.registers = request.registers > 0 ? request.registers : launch.kernel->registers;
  require(launch.shared_bytes() <= config.shared.block_size,
          "a block needs {} bytes of shared memory, and may have {} on this GPU",
          launch.shared_bytes(), config.shared.block_size);
  launch.occupancy =
      occupancy_of(config, volume(launch.block), launch.registers, launch.shared_bytes());
  require(
      launch.occupancy.blocks > 0,
      "an SM has too few {} for a block of {} threads, with {} registers each and {} bytes of "
      "shared memory",
      launch.occupancy.limit == "shared memory" ? "bytes of shared memory" : launch.occupancy.limit,
      volume(launch.block), launch.registers, launch.shared_bytes());
  return launch;
}

void place_buffers(GpuJob& job, const GpuConfig& config, std::uint64_t dram_bytes) {
  constexpr std::uint64_t kFrame = UnifiedMemory::kBlockBytes;
  std::uint64_t local = 0, managed = 0;
  for (const Launch& launch : job.launches) {
    const std::uint64_t sms = std::min(config.sms, volume(launch.grid));
    const std::uint64_t blocks = std::min(launch.occupancy.blocks, volume(launch.grid));
    local = std::max(local, (volume(launch.grid) > sms ? config.sms : sms) * blocks *
                                launch.block_warps() * kWarpSize * launch.kernel->local_bytes);
  }
  job.buffers.push_back({"local memory", kLocalPoolSlot, local});
  job.buffers.push_back({"the grid's barrier", kGridWorkspaceSlot, kSectorBytes});
  for (DeviceBuffer& buffer : job.buffers) {
    require(buffer.slot < kSlots, "a job may have {} buffers and variables",
            kSlots - kFirstBufferSlot);
    require(buffer.bytes <= slot_address(1) / 2, "'{}' takes more than {}", buffer.name,
            format_bytes(slot_address(1) / 2));
    buffer.physical = job.placed_bytes;
    (buffer.is_managed ? managed : job.placed_bytes) +=
        round_up(buffer.bytes, buffer.is_managed ? kFrame : kBufferAlignment);
  }
  job.needed_bytes =
      job.placed_bytes + (config.unified.has_faults ? std::min(managed, kFrame) : managed);
  require(job.needed_bytes <= dram_bytes, "it needs {} of device memory, and this GPU has {}{}",
          format_bytes(job.needed_bytes), format_bytes(dram_bytes),
          managed > 0 && !config.unified.has_faults
              ? "; before Pascal, managed buffers must fit whole"
              : "");
}

}  // namespace tvp::gpu
