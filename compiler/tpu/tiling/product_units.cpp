#include "compiler/tpu/tiling/product_units.h"

#include "compiler/tpu/tiling/mxu_split.h"

namespace tvp {

bool can_multiply_in_lanes(const Kernel& kernel, const Target& target) {
  const auto* nest = kernel.as<kernel::Nest>();
  const ChipConfig& chip = target.chip;
  // Users who bring their own cells or lanes want their products to go through the MXU.
  if (nest == nullptr || nest->product != ProductMode::kBf16 || chip.mxu.numerics != CellRules() ||
      !target.has_our_engines() || target.profile.wants_fewest_folds)
    return false;
  const auto size = [&](Role role) { return volume_of(nest->space, nest->roles, role); };
  return size(Role::kBatch) > 1 && std::min(size(Role::kM), size(Role::kN)) == 1 &&
         size(Role::kK) > 1 && size_of(kernel.find(Use::kRight)->type) > 1;
}

void prefer_lanes_for_thin_products(KernelProgram& program, const Target& target) {
  if (target.profile.thin_products != ThinProducts::kLanes) return;
  for (Kernel& kernel : program.kernels) {
    if (can_multiply_in_lanes(kernel, target) && kernel.find(Use::kLeft)->view.windows.empty())
      std::get<kernel::Nest>(kernel.body).prefers_lanes = true;
  }
}

Axes unpacked_taps(const Kernel& kernel, const Target& target) {
  const kernel::Nest& nest = *kernel.as<kernel::Nest>();
  Axes taps = nest.dims_with(Role::kK);
  if (!nest.product || taps.empty()) return {};
  const View& input = kernel.find(Use::kLeft)->view;
  const auto packed = static_cast<std::ptrdiff_t>(1 + target.profile.packed_axes);
  if (input.windows.empty() || std::abs(input.strides[taps.back()]) != 1 ||
      std::ssize(taps) <= packed)
    return {};
  taps.erase(taps.end() - packed, taps.end());
  const std::int64_t count = element_count(permuted(nest.space, taps));
  const std::int64_t depth = volume_of(nest.space, nest.roles, Role::kK) * passes_of(*nest.product);
  const auto rows = static_cast<std::int64_t>(target.chip.mxu.rows);
  // One command does as well if that takes no fewer folds.
  return count * ceil_div(depth / count, rows) > ceil_div(depth, rows) ? taps : Axes();
}

}  // namespace tvp
