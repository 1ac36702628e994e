#include "compiler/tpu/tasks/dma_engines.h"

namespace tvp {
namespace {

bool can_run_side_by_side(const Kernel& earlier, const Kernel& later) {
  return earlier.is<kernel::Nest>() && later.is<kernel::Nest>() &&
         earlier.has_product() != later.has_product() && !reads_result_of(later, earlier);
}

// Whether any operand comes through the engine of prefetches, or else through that of other loads.
bool fetches(const Kernel& kernel, const std::vector<OperandPlace>& places, bool prefetches) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const KernelOperand& operand = kernel.operands[i];
    const bool is_gathered = kernel.as<kernel::Nest>()->is_indexed(operand.use);
    if (operand.is_loaded() && !places[i].is_in_place &&
        (places[i].is_prefetched && !is_gathered) == prefetches)
      return true;
  }
  return false;
}

}  // namespace

std::vector<DmaEngines> assign_dma_engines(const KernelProgram& program, const MemoryPlan& plan,
                                           const CommandStream& stream) {
  const std::vector<Kernel>& kernels = program.kernels;
  const bool has_collectives = std::ranges::any_of(kernels, &Kernel::is<kernel::Collective>);
  std::vector<DmaEngines> engines(kernels.size(),
                                  {stream.prefetches(), stream.loads(), stream.stores()});
  for (int later = 1; later < std::ssize(kernels); ++later) {
    const Kernel& earlier = kernels[later - 1];
    if (!can_run_side_by_side(earlier, kernels[later])) continue;
    const std::vector<OperandPlace> places = plan.places_of(earlier, later - 1);
    DmaEngines& own = engines[later];
    if (!fetches(earlier, places, false)) {
      own.prefetches = own.loads;
    } else if (!fetches(earlier, places, true)) {
      own.loads = own.prefetches;
    }
    if (!has_collectives) own.stores = stream.collectives();
    ++later;  // the next has the usual engines, which this one has left
  }
  return engines;
}

}  // namespace tvp
