#include "compiler/passes/fusion/nest_kernel.h"

namespace tvp {
namespace {

std::vector<Role> roles_of(const LoopNest& nest) {
  std::vector<Role> roles;
  const std::vector<Value>& inputs = nest.steps[0].inputs;
  for (int d = 0; d < std::ssize(nest.space); ++d) {
    if (nest.along[d] && nest.has_rows()) {
      roles.push_back(Role::kK);
    } else if (nest.anchor().is<op::Contract>() && inputs[1].view.varies(d)) {
      roles.push_back(inputs[0].view.varies(d) ? Role::kBatch : Role::kN);
    } else {
      roles.push_back(Role::kM);
    }
  }
  return roles;
}

// A constant A is laid out as [batch, m, k], and a constant B as [batch, k, n].
Axes packing_order(const kernel::Nest& nest, Use use) {
  Axes order = all_axes(nest.rank());
  if (!feeds_product(use)) return order;
  const std::pair<Role, Role> last_two =
      use == Use::kLeft ? std::pair(Role::kM, Role::kK) : std::pair(Role::kK, Role::kN);
  std::ranges::stable_sort(order, {}, [&](int d) {
    return nest.roles[d] == last_two.first ? 1 : nest.roles[d] == last_two.second ? 2 : 0;
  });
  return order;
}

// A constant table is packed with all its rows, which may change their stride.
KernelOperand gathered_operand(kernel::Nest& nest, LaneCode::Operand used, ArrayTable& arrays) {
  auto& [dim, limit, stride] = nest.gather.value();
  Node& table = *used.value.node;
  // Blocks that overlap would take far more room than the table that they come from.
  const std::int64_t block = element_count(used.value.view.compact().shape);
  if (table.is_static && limit > table.elements() / block) {
    KernelOperand whole = arrays.operand(used.use, used.type, flat(table), {0});
    whole.view = used.value.view;
    return whole;
  }
  used.value.view.shape[dim] = limit;
  used.value.view.strides[dim] = stride;
  KernelOperand operand = arrays.operand(used.use, used.type, used.value, all_axes(nest.rank()));
  operand.view.shape[dim] = nest.space[dim];
  stride = std::exchange(operand.view.strides[dim], 0);
  return operand;
}

// Sums that are only stored, in their own type, need no lane program.
void drop_idle_program(kernel::Nest& nest, std::vector<KernelOperand>& operands) {
  const LaneProgram& program = nest.program;
  if (!nest.product || program.size() != 2 || program[0].type != program[1].type) return;
  nest.program.clear();
  std::erase_if(operands, [](const KernelOperand& operand) { return operand.use == Use::kSums; });
}

}  // namespace

Kernel nest_kernel(const LoopNest& nest, LaneCode code, ArrayTable& arrays, Precision precision) {
  kernel::Nest body = {nest.space, roles_of(nest), std::nullopt, std::move(code.program)};
  if (nest.anchor().is<op::Contract>()) body.product = mode_of(nest.anchor(), precision);
  if (const auto* gather = nest.anchor().as<op::Gather>()) body.gather = *gather;
  if (const auto* scatter = nest.anchor().as<op::Scatter>(); scatter && nest.is_indexed()) {
    body.gather = scatter->indexing;
    body.scatters = true;
    body.combine = scatter->combine;
  }

  std::vector<KernelOperand> operands;
  for (const auto& used : code.operands)
    operands.push_back(used.use == Use::kGathered ? gathered_operand(body, used, arrays)
                                                  : arrays.operand(used.use, used.type, used.value,
                                                                   packing_order(body, used.use)));
  if (!body.gather) {
    std::vector<View*> views;
    for (KernelOperand& operand : operands) views.push_back(&operand.view);
    std::tie(body.space, body.roles) = merge_dimensions(body.space, body.roles, views);
  }
  drop_idle_program(body, operands);

  Kernel kernel = {std::move(body), std::move(operands)};
  for (const Step& step : nest.steps) {
    if (std::ranges::count(kernel.origins, step.node->origin) == 0)
      kernel.origins.push_back(step.node->origin);
  }
  return kernel;
}

ProductMode mode_of(const Node& product, Precision precision) {
  if (!is_float(product.type)) return ProductMode::kInt8;
  const auto is_fp8 = [](const Value& operand) { return operand.type() == ElementType::kF8; };
  if (precision == Precision::kFp8 || std::ranges::all_of(product.inputs, is_fp8))
    return ProductMode::kFp8;
  // A product of constants that is too large for the compiler is as accurate as one that is not.
  if (!product.graph->is_traced() && std::ranges::all_of(product.inputs, &Value::is_static))
    return ProductMode::kFp32;
  if (product.is<op::Contract>() && product.as<op::Contract>()->is_exact) return ProductMode::kFp32;
  if (product.is<op::Attention>() && product.as<op::Attention>()->is_exact)
    return ProductMode::kFp32;
  return precision == Precision::kFp32 ? ProductMode::kFp32 : ProductMode::kBf16;
}

}  // namespace tvp
