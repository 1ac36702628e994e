#include "compiler/passes/mark_live.h"

namespace tvp {

// It walks backwards, so a store is live only if a live read can follow it. The tokens that a
// decode step writes are not, although the same array gave it its ids.
void mark_live(KernelProgram& program) {
  std::size_t live_arrays = 0;
  struct Pending {
    int end;
    std::size_t live_arrays;
  };
  std::vector<Pending> regions;
  for (int position = static_cast<int>(program.kernels.size()) - 1; position >= 0; --position) {
    Kernel& kernel = program.kernels[position];
    kernel.is_live = std::ranges::any_of(kernel.operands, [&](const KernelOperand& operand) {
      return operand.use == Use::kStore && program.arrays[operand.array].is_live;
    });
    for (const KernelOperand& operand : kernel.operands) {
      const bool steers = operand.use == Use::kIndices || operand.use == Use::kControl;
      if (steers || (kernel.is_live && operand.is_loaded()))
        live_arrays += std::exchange(program.arrays[operand.array].is_live, true) ? 0 : 1;
    }

    if (kernel.is<kernel::End>()) regions.push_back({position, live_arrays});
    if (!kernel.opens_region()) continue;
    const Pending region = regions.back();
    regions.pop_back();
    // What one iteration reads, the one before may have written.
    if (kernel.is<kernel::Loop>() && live_arrays > region.live_arrays) position = region.end + 1;
  }
}

}  // namespace tvp
