#include "compiler/tpu/memory/memory_plan.h"

#include "compiler/tpu/memory/arena.h"
#include "models/isa/address_map.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::uint64_t kBoundless = std::uint64_t{1} << 62;

struct Pool {
  std::uint64_t base;
  Arena arena;
  bool is_vmem;
};

// In order of preference.
std::vector<Pool> on_chip_pools(const Target& target) {
  const ChipConfig& chip = target.chip;
  const Arena spare(chip.vmem.size - target.guaranteed_tile_bytes());
  std::vector<Pool> pools;
  if (chip.cores == 1) pools.push_back({isa::kVmem, spare, true});
  pools.push_back({isa::kCmem, Arena(chip.cmem.size), false});
  for (std::uint64_t core = 0; chip.cores > 1 && core < chip.cores; ++core)
    pools.push_back({isa::in_core(core, isa::kVmem), spare, true});
  return pools;
}

// What the host reads or writes has HBM of its own. Constants come first, so that the HBM image is
// one stretch. Returns where they end.
std::uint64_t place_fixed_arrays(const std::vector<Array>& arrays, std::uint64_t used,
                                 MemoryPlan& plan) {
  for (const bool constants : {true, false}) {
    for (int i = 0; i < std::ssize(arrays); ++i) {
      const Array& array = arrays[i];
      if (!(array.is_written_by_host() || array.is_output) ||
          array.contents.has_value() != constants)
        continue;
      plan.addresses[i] = array.address.value_or(isa::kHbm + used);
      if (!array.address)
        used =
            std::min(used + round_up(array.bytes() + plan.padding_of(array, i), Arena::kAlignment),
                     kBoundless);
    }
  }
  return used;
}

// Whether the kernel's units can follow the operand's view themselves. A user's unit needs its rows
// one straight after another.
bool can_use_in_place(const Kernel& kernel, std::size_t index) {
  const KernelOperand& operand = kernel.operands[index];
  const View& view = operand.view;
  if (const auto* claimed = kernel.as<kernel::Claimed>())
    return view.strides ==
               View::dense(claimed->call->shares(index) ? view.compact().shape : view.shape)
                   .strides &&
           (view.shape.back() == 1 || view.strides.back() == 1);
  const auto* nest = kernel.as<kernel::Nest>();
  return nest != nullptr && !nest->is_indexed(operand.use) && operand.use != Use::kIndices &&
         view.windows.empty();
}

// A kernel that could overlap the one before would have to wait for it, if it took over its memory.
std::optional<std::uint64_t> take_on_chip(Pool& pool, std::uint64_t bytes, const Lifetime& life) {
  std::optional<std::uint64_t> offset;
  if (life.starts_apart) offset = pool.arena.take(bytes, life.from - 1, life.until);
  return offset ? offset : pool.arena.take(bytes, life.from, life.until);
}

}  // namespace

std::vector<OperandPlace> MemoryPlan::places_of(const Kernel& kernel, int position) const {
  std::vector<OperandPlace> places;
  for (const KernelOperand& operand : kernel.operands) {
    OperandPlace& place = places.emplace_back();
    if (operand.array < 0) continue;
    const std::uint64_t address = addresses[operand.array];
    place = {can_use_in_place(kernel, places.size() - 1) && address < isa::kCoreWindowSize,
             address < isa::kHbm,
             is_read(operand.use) && lifetimes[operand.array].first_writer >= position};
  }
  return places;
}

MemoryPlan place_arrays(const std::vector<Array>& arrays, std::vector<Lifetime> lifetimes,
                        const Target& target, int chips, std::uint64_t reserved_bytes) {
  MemoryPlan plan = {std::move(lifetimes), std::vector<std::uint64_t>(arrays.size()),
                     chips * sizeof(float)};
  const std::uint64_t fixed_bytes = place_fixed_arrays(arrays, reserved_bytes, plan);

  std::vector<Pool> pools = on_chip_pools(target);
  Arena hbm(kBoundless);
  std::vector<int> in_turn = all_axes(static_cast<int>(arrays.size()));
  std::ranges::stable_sort(in_turn, {}, [&](int i) {
    return plan.lifetimes[i].is_preloaded ? -1 : plan.lifetimes[i].from;
  });
  for (const int i : in_turn) {
    const Lifetime& life = plan.lifetimes[i];
    std::uint64_t& address = plan.addresses[i];
    if (!life.is_used()) continue;
    const std::uint64_t bytes = arrays[i].bytes() + plan.padding_of(arrays[i], i);
    const bool is_reduced_scalar = life.is_reduced && arrays[i].elements == 1;
    const bool may_stay = (target.profile.keeps_on_chip || life.is_preloaded) &&
                          !life.is_exchanged &&
                          (target.profile.keeps_scalars_on_chip || !is_reduced_scalar);
    for (auto pool = pools.begin(); may_stay && address == 0 && pool != pools.end(); ++pool) {
      if (const auto offset = take_on_chip(*pool, bytes, life)) address = pool->base + *offset;
    }
    if (address != 0) continue;
    const std::optional<std::uint64_t> offset = hbm.take(bytes, life.from, life.until);
    require(offset.has_value(), "the model does not fit in any HBM");
    address = isa::kHbm + fixed_bytes + offset.value();
  }

  plan.hbm_bytes = fixed_bytes + hbm.high_water();
  for (const Pool& pool : pools) {
    if (pool.is_vmem)
      plan.vmem_array_bytes = std::max(plan.vmem_array_bytes, pool.arena.high_water());
  }
  const std::uint64_t hbm_size = target.chip.hbm.size();
  require(
      plan.hbm_bytes <= hbm_size,
      "the model does not fit in HBM: it needs {} ({} for weights, inputs and outputs), and the "
      "platform has {}",
      format_bytes(plan.hbm_bytes), format_bytes(fixed_bytes), format_bytes(hbm_size));
  return plan;
}

}  // namespace tvp
