#pragma once

#include "models/gpu/ptx/kernel.h"

namespace tvp::gpu {

using Dimensions = std::array<std::uint64_t, 3>;

constexpr std::uint64_t volume(const Dimensions& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

// x changes fastest.
constexpr Dimensions coordinates(std::uint64_t number, const Dimensions& sizes) {
  return {number % sizes[0], number / sizes[0] % sizes[1], number / sizes[0] / sizes[1]};
}

// What one SM can hold of a kernel.
struct Occupancy {
  std::uint64_t blocks = 0;
  std::string_view limit;          // warps, blocks, registers or shared memory
  std::uint64_t block_shared = 0;  // that each is given
  std::uint64_t shared_size = 0;   // of those on offer, the smallest that holds as many blocks
};

struct Launch {
  std::shared_ptr<const Kernel> kernel;
  Dimensions grid = {1, 1, 1}, block = {1, 1, 1};
  std::uint64_t dynamic_shared = 0;
  std::uint64_t registers = 0;
  std::vector<std::byte> parameters = {};
  Occupancy occupancy = {};

  std::uint64_t block_warps() const { return ceil_div(volume(block), kWarpSize); }
  std::uint64_t resident_warps() const { return occupancy.blocks * block_warps(); }
  std::uint64_t shared_bytes() const { return kernel->shared_bytes + dynamic_shared; }
};

// What runs on a GPU, one launch after another.
struct GpuJob {
  std::vector<DeviceBuffer> buffers;
  std::vector<Launch> launches;
  std::uint64_t placed_bytes = 0;  // of DRAM; the rest is for managed buffers
  std::uint64_t needed_bytes = 0;  // with the least that managed buffers can run in

  std::uint64_t register_bytes() const;  // that an SM needs
};

struct LaunchRequest {
  Dimensions grid = {1, 1, 1}, block = {1, 1, 1};
  std::uint64_t dynamic_shared = 0;
  std::uint64_t registers = 0;  // 0 for our estimate
  std::uint64_t stack_bytes = 8 * kKiB;
};

// All but its parameters. Throws InputError, as for one past the GPU's limits.
Launch plan_launch(const ModuleImage& image, const Function& entry, const LaunchRequest& request,
                   const GpuConfig& config, std::uint64_t clock);

Occupancy occupancy_of(const GpuConfig& config, std::uint64_t threads, std::uint64_t registers,
                       std::uint64_t shared_bytes);

// Adds the threads' local memory, and gives each buffer its place in DRAM. Throws InputError.
void place_buffers(GpuJob& job, const GpuConfig& config, std::uint64_t dram_bytes);

}  // namespace tvp::gpu
