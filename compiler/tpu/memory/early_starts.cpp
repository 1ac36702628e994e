#include "compiler/tpu/memory/early_starts.h"

namespace tvp {
namespace {

// Weights are gathered beside this many products before their own. Any sooner would only take
// memory.
constexpr std::size_t kProductsAhead = 2;

// For each position, the first from there on that no region is open after.
std::vector<int> top_level_positions(const KernelProgram& program) {
  std::vector<int> positions;
  while (positions.size() < program.kernels.size()) {
    int last = static_cast<int>(positions.size());
    while (program.kernels[last].opens_region() || program.kernels[last].is<kernel::Else>())
      last = program.end_of_region(last);
    positions.resize(last + 1, last);
  }
  return positions;
}

}  // namespace

Starts plan_starts(const KernelProgram& program) {
  const std::vector<Kernel>& kernels = program.kernels;
  const std::vector<int> top_level = top_level_positions(program);
  std::vector<int> written_after(program.arrays.size(), -1), products;
  Starts starts;
  for (int position = 0; position < std::ssize(kernels); ++position) {
    const Kernel& kernel = kernels[position];
    int after = position - 1;
    if (kernel.is<kernel::Lookup, kernel::Collective>()) {
      after = -1;
      for (const KernelOperand& operand : kernel.operands) {
        if (is_read(operand.use)) after = std::max(after, written_after[operand.array]);
      }
      const bool gathers_weight = kernel.is<kernel::Collective>() && after < 0 &&
                                  program.arrays[kernel.operands[0].array].is_written_by_host();
      if (gathers_weight && products.size() >= kProductsAhead)
        after = products[products.size() - kProductsAhead] - 1;
      if (after >= 0) after = top_level[after];
    }
    starts.after.push_back(after);
    if (kernel.has_product()) products.push_back(position);
    // A lookup is under way from its start on, so what it feeds can be queued right behind it.
    for (const KernelOperand& operand : kernel.operands) {
      if (operand.use == Use::kStore)
        written_after[operand.array] = kernel.is<kernel::Lookup>() ? after : position;
    }
  }
  starts.order = all_axes(static_cast<int>(kernels.size()));
  std::ranges::stable_sort(starts.order, {}, [&](int position) {
    const Kernel& kernel = kernels[position];
    return std::pair(starts.after[position], kernel.is<kernel::Lookup>()       ? 0
                                             : kernel.is<kernel::Collective>() ? 1
                                                                               : 2);
  });
  return starts;
}

}  // namespace tvp
