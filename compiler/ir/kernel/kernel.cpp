#include "compiler/ir/kernel/kernel.h"

#include "compiler/ir/scalar/verify_error.h"

namespace tvp {

Expr Kernel::extent(int dim, std::int64_t bound) const {
  for (const KernelOperand& operand : operands) {
    if (Expr size = operand.view.extent(dim); !size.is_constant()) return size;
  }
  return bound;
}

bool Kernel::has_run_time_size() const {
  return std::ranges::any_of(
      operands, [](const KernelOperand& operand) { return !operand.view.limits.empty(); });
}

int KernelProgram::end_of_region(int position) const {
  int depth = 0;
  for (int next = position + 1; next < std::ssize(kernels); ++next) {
    const Kernel& kernel = kernels[next];
    if (depth == 0 && kernel.is<kernel::Else, kernel::End>()) return next;
    depth += kernel.opens_region() ? 1 : kernel.is<kernel::End>() ? -1 : 0;
  }
  throw VerifyError(fmt::format("kernel IR: the region of kernel {} has no end", position));
}

}  // namespace tvp
