#include "compiler/tpu/memory/lifetimes.h"

namespace tvp {
namespace {

// What is used both inside a loop and outside it must outlast every iteration.
void extend_over_loops(const KernelProgram& program, std::vector<Lifetime>& lifetimes) {
  for (int first = 0; first < std::ssize(program.kernels); ++first) {
    if (!program.kernels[first].is<kernel::Loop>()) continue;
    const int end = program.end_of_region(first);
    for (int position = first; position < end; ++position) {
      for (const KernelOperand& operand : program.kernels[position].operands) {
        if (operand.array < 0) continue;
        Lifetime& life = lifetimes[operand.array];
        if (life.from > first && life.until < end) continue;
        life.from = std::min(life.from, first);
        life.until = std::max(life.until, end);
      }
    }
  }
}

// Other chips may write a collective's results as soon as its guard has started.
void reserve_for_other_chips(const KernelProgram& program, const Starts& starts,
                             std::vector<Lifetime>& lifetimes) {
  for (int position = 0; position < std::ssize(program.kernels); ++position) {
    const int guard = starts.guard[position];
    if (guard == Starts::kHandshake) continue;
    const int from = guard == Starts::kLaunch ? 0 : starts.after[guard] + 1;
    for (const KernelOperand& operand : program.kernels[position].operands) {
      if (operand.use == Use::kStore)
        lifetimes[operand.array].from = std::min(lifetimes[operand.array].from, from);
    }
  }
}

}  // namespace

bool reads_result_of(const Kernel& reader, const Kernel& writer) {
  return std::ranges::any_of(writer.operands, [&](const KernelOperand& stored) {
    return stored.use == Use::kStore &&
           std::ranges::count(reader.operands, stored.array, &KernelOperand::array) > 0;
  });
}

std::vector<Lifetime> find_lifetimes(const KernelProgram& program, const Starts& starts) {
  std::vector<Lifetime> lifetimes(program.arrays.size());
  for (int position = 0; position < std::ssize(program.kernels); ++position) {
    const Kernel& kernel = program.kernels[position];
    for (const KernelOperand& operand : kernel.operands) {
      if (operand.array < 0) continue;
      Lifetime& life = lifetimes[operand.array];
      life.from = std::min(life.from, starts.after[position] + 1);
      life.until = position;
      life.is_exchanged = life.is_exchanged || kernel.is<kernel::Collective>();
      if (operand.use != Use::kStore || life.first_writer != Lifetime::kNone) continue;
      life.first_writer = position;
      life.is_preloaded = kernel.is<kernel::Copy>();
      const auto* nest = kernel.as<kernel::Nest>();
      life.is_reduced = nest != nullptr && !nest->product && !nest->dims_with(Role::kK).empty();
      life.starts_apart = position > 0 && !reads_result_of(kernel, program.kernels[position - 1]);
    }
  }
  extend_over_loops(program, lifetimes);
  reserve_for_other_chips(program, starts, lifetimes);
  return lifetimes;
}

}  // namespace tvp
