#include "compiler/ir/kernel/split_dimensions.h"

namespace tvp {

bool split_dimensions(Kernel& kernel, const std::vector<Shape>& pieces, std::int64_t most_dims) {
  auto& nest = std::get<kernel::Nest>(kernel.body);
  Shape space;
  std::vector<Role> roles;
  Axes rows;
  for (int d = 0; d < nest.rank(); ++d) {
    for (const std::int64_t size : pieces[d]) {
      if (std::ranges::count(nest.product_rows, d) > 0)
        rows.push_back(static_cast<int>(space.size()));
      space.push_back(size);
      roles.push_back(nest.roles[d]);
    }
  }
  if (space == nest.space) return true;
  for (KernelOperand& operand : kernel.operands) {
    const std::optional<View> view = operand.view.reshaped(space);
    if (!view) return false;
    operand.view = *view;
  }
  std::tie(nest.space, nest.roles, nest.product_rows) = std::tuple(space, roles, rows);
  return nest.rank() <= most_dims;
}

}  // namespace tvp
