#include "compiler/tpu/memory/memory_plan.h"

#include <algorithm>

#include "models/isa/address_map.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::uint64_t kAlignment = 1024;

struct Pool {
  std::uint64_t base;
  Arena arena;
  bool is_vmem;
};

// In order of preference.
std::vector<Pool> on_chip_pools(const ChipConfig& chip) {
  const Arena spare(chip.vmem.size - guaranteed_tile_bytes(chip));
  std::vector<Pool> pools;
  if (chip.cores == 1) pools.push_back({isa::kVmem, spare, true});
  pools.push_back({isa::kCmem, Arena(chip.cmem.size), false});
  for (std::uint64_t core = 0; chip.cores > 1 && core < chip.cores; ++core) {
    pools.push_back({isa::in_core(core, isa::kVmem), spare, true});
  }
  return pools;
}

}  // namespace

std::optional<Arena::Block> Arena::take(std::uint64_t bytes, int free_from, int until) {
  bytes = round_up(bytes, kAlignment);
  auto first = ranges_.begin();
  int previous_user = -1;
  for (auto last = first; last != ranges_.end(); ++last) {
    if (last->used_until >= free_from) {
      first = last + 1;
      previous_user = -1;
      continue;
    }
    previous_user = std::max(previous_user, last->used_until);
    if (last->end - first->begin < bytes) continue;

    const Range taken = {first->begin, first->begin + bytes, until};
    last->begin = taken.end;
    ranges_.insert(ranges_.erase(first, last->begin == last->end ? last + 1 : last), taken);
    high_water_ = std::max(high_water_, taken.end);
    return Block{taken.begin, previous_user};
  }
  return std::nullopt;
}

MemoryPlan place_arrays(std::vector<Array>& arrays, const ChipConfig& chip, int chips,
                        std::uint64_t reserved_bytes) {
  const auto room_for = [&](const Array& array) {
    return array.bytes() + (array.is_exchanged ? shard_padding(chips) : 0);
  };
  // Constants come first, so that the HBM image is one stretch.
  std::uint64_t fixed_bytes = reserved_bytes;
  for (const bool constants : {true, false}) {
    for (Array& array : arrays) {
      if (array.node->address != 0) array.address = array.node->address;
      const bool is_fixed = array.address == 0 && (array.first_writer < 0 || array.is_output);
      if (!is_fixed || array.packed_from.has_value() != constants) continue;
      array.address = isa::kHbm + fixed_bytes;
      fixed_bytes =
          std::min(fixed_bytes + round_up(room_for(array), kAlignment), std::uint64_t{1} << 62);
    }
  }

  std::vector<Pool> pools = on_chip_pools(chip);
  pools.push_back({isa::kHbm + fixed_bytes, Arena(std::uint64_t{1} << 62), false});
  const auto needed_from = [](const Array& array) {
    return array.reserved_from.value_or(array.first_writer);
  };
  std::vector<std::reference_wrapper<Array>> in_turn(arrays.begin(), arrays.end());
  std::ranges::stable_sort(in_turn, {}, [&](const Array& array) {
    return array.is_preloaded ? -1 : needed_from(array);
  });
  for (Array& array : in_turn) {
    const bool may_stay =
        (chip.compiler.keeps_on_chip || array.is_preloaded) && !array.is_exchanged;
    for (auto pool = may_stay ? pools.begin() : pools.end() - 1; array.address == 0; ++pool) {
      require(pool != pools.end(), "the model does not fit in any HBM");
      const int last_user = std::max(array.last_reader, array.last_writer);
      if (const auto block = pool->arena.take(room_for(array), needed_from(array), last_user)) {
        array.address = pool->base + block->offset;
      }
    }
  }

  MemoryPlan plan = {fixed_bytes + pools.back().arena.high_water(), 0};
  for (const Pool& pool : pools) {
    if (pool.is_vmem)
      plan.vmem_array_bytes = std::max(plan.vmem_array_bytes, pool.arena.high_water());
  }
  require(
      plan.hbm_bytes <= chip.hbm.size(),
      "the model does not fit in HBM: it needs {} ({} for weights, inputs and outputs), and the "
      "platform has {}",
      format_bytes(plan.hbm_bytes), format_bytes(fixed_bytes), format_bytes(chip.hbm.size()));
  return plan;
}

bool is_used_in_place(const KernelOperand& operand, const std::vector<Array>& arrays) {
  const bool is_plain = operand.use != Use::kSums && operand.use != Use::kGathered &&
                        operand.use != Use::kIndices && operand.view.windows.empty();
  return is_plain && arrays[operand.array].address < isa::kCoreWindowSize;
}

}  // namespace tvp
