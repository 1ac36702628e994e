#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/kernel/kernel.h"
#include "models/tpu/chip_config.h"

namespace tvp {

// First-fit allocation over time, which is counted in kernels.
class Arena {
 public:
  struct Block {
    std::uint64_t offset;
    int previous_user;  // the last kernel that used any of it before; -1 if none
  };

  explicit Arena(std::uint64_t size) : ranges_{{0, size, -1}} {}

  // Takes the lowest place that no kernel from `free_from` on uses, until kernel `until`.
  std::optional<Block> take(std::uint64_t bytes, int free_from, int until);
  std::uint64_t high_water() const { return high_water_; }

 private:
  struct Range {
    std::uint64_t begin, end;
    int used_until;
  };
  std::vector<Range> ranges_;
  std::uint64_t high_water_ = 0;
};

struct MemoryPlan {
  std::uint64_t hbm_bytes;
  // VMEM below this holds arrays; the kernels' tiles go above it.
  std::uint64_t vmem_array_bytes;
};

// VMEM that is always left for tiles.
inline std::uint64_t guaranteed_tile_bytes(const ChipConfig& chip) {
  return std::min(chip.vmem.size / 2,
                  chip.compiler.tile_memory == 0 ? kNever : chip.compiler.tile_memory);
}

// An all-reduce works on whole shards, so it needs these bytes behind an array.
inline std::uint64_t shard_padding(std::int64_t chips) { return chips * sizeof(float); }

// Gives each array an address: on chip if it is an intermediate value and there is room, else in
// HBM, past the reserved bytes. Throws InputError if HBM is too small.
MemoryPlan place_arrays(std::vector<Array>& arrays, const ChipConfig& chip, int chips,
                        std::uint64_t reserved_bytes);

// A lone core's units reach the arrays in its VMEM without a DMA.
bool is_used_in_place(const KernelOperand& operand, const std::vector<Array>& arrays);

}  // namespace tvp
