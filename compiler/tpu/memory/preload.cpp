#include "compiler/tpu/memory/preload.h"

namespace tvp {
namespace {

// -1 if there is none. XLA does not take a product with one row for a matrix product, and does not
// look inside loops and branches, which may never run.
int array_to_preload(const KernelProgram& program, std::uint64_t room) {
  int chosen = -1, depth = 0;
  for (const Kernel& kernel : program.kernels) {
    depth += kernel.opens_region() ? 1 : kernel.is<kernel::End>() ? -1 : 0;
    const auto* nest = kernel.as<kernel::Nest>();
    if (depth > 0 || nest == nullptr || nest->dims_with(Role::kM).empty() || nest->prefers_lanes)
      continue;
    for (const KernelOperand& operand : kernel.operands) {
      if (!feeds_product(operand.use) || !operand.is_loaded() || nest->is_indexed(operand.use))
        continue;
      const Array& array = program.arrays[operand.array];
      if (array.is_written_by_host() && !array.address && !array.is_donated &&
          array.bytes() <= room && (chosen < 0 || array.bytes() >= program.arrays[chosen].bytes()))
        chosen = operand.array;
    }
  }
  return chosen;
}

}  // namespace

void add_preload(KernelProgram& program, const Target& target) {
  const ChipConfig& chip = target.chip;
  if (!target.profile.preloads || chip.cores > target.profile.preload_cores) return;
  // Several cores share the copy, as they do the values between kernels: in CMEM, or else in the
  // VMEM of the first.
  const std::uint64_t room = std::max<std::uint64_t>(
      chip.vmem.size - target.guaranteed_tile_bytes(), chip.cores > 1 ? chip.cmem.size : 0);
  const int source = array_to_preload(program, room / kKiB * kKiB);
  if (source < 0) return;

  const Array original = program.arrays[source];
  const int copy = static_cast<int>(program.arrays.size());
  program.arrays.push_back({original.name, original.type, original.elements});
  for (Kernel& kernel : program.kernels) {
    for (KernelOperand& operand : kernel.operands) {
      if (feeds_product(operand.use) && operand.array == source) operand.array = copy;
    }
  }
  // It counts for the first layer that it holds up.
  const Kernel& first = *std::ranges::find_if_not(program.kernels, &Kernel::is<kernel::Lookup>);
  const View whole = View::dense({original.elements});
  program.kernels.insert(program.kernels.begin(), {kernel::Copy{},
                                                   {{Use::kLoad, source, original.type, whole},
                                                    {Use::kStore, copy, original.type, whole}},
                                                   {first.origins[0]}});
}

}  // namespace tvp
