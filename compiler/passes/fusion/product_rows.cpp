#include "compiler/passes/fusion/product_rows.h"

#include "compiler/passes/shallow_products.h"

namespace tvp {
namespace {

Shape without_k(const kernel::Nest& nest) {
  Shape shape = nest.space;
  for (const int d : nest.dims_with(Role::kK)) shape[d] = 1;
  return shape;
}

// Returns the value that the product's last instruction stores, and removes that unless it `stays`.
Lane take_stored_value(LaneProgram& program, std::vector<KernelOperand>& operands, bool stays) {
  const auto access = [&](LaneStep step) {
    append(program, {.step = step,
                     .type = operands.back().type,
                     .operand = static_cast<int>(operands.size()) - 1});
  };
  if (program.empty()) {
    const KernelOperand store = operands.back();
    operands.back().use = Use::kSums;
    operands.back().array = -1;
    access(LaneStep::kLoad);
    operands.push_back(store);
    access(LaneStep::kStore);
  }
  for (LaneInstruction& instruction : program) instruction.per_row = false;
  const Lane value = program.back().inputs[0];
  if (stays) return value;
  program.pop_back();
  operands.pop_back();
  return value;
}

// Whether it reads or writes a whole array in row-major order, up to any run-time size.
bool is_in_order(const View& view) {
  return view.offset == 0 && view.shift.is(0) && view.windows.empty() &&
         view.strides == View::dense(view.shape).strides;
}

}  // namespace

std::optional<Kernel> with_rows(const Kernel& product, const Kernel& rows, int result,
                                bool has_other_readers, const PassOptions& limits) {
  const kernel::Nest &first = *product.as<kernel::Nest>(), &second = *rows.as<kernel::Nest>();
  const Shape kept = without_k(first);
  const KernelOperand& store = product.operands.back();
  const View stored = store.view.compact();
  if (first.dims_with(Role::kBatch).empty() ||
      element_count(first.space) > kDeepestWithRows * element_count(kept) ||
      product.find(Use::kStore) != &store || store.array != result || stored.shape != kept ||
      !is_in_order(stored) || element_count(second.space) != element_count(kept) ||
      element_count(kept) > limits.longest_product_row * element_count(without_k(second)))
    return std::nullopt;
  const std::optional<View> by_row =
      View::dense(without_k(second)).broadcast(second.space).reshaped(kept);
  if (!by_row) return std::nullopt;

  Kernel both = product;
  auto& nest = std::get<kernel::Nest>(both.body);
  for (int d = 0; d < nest.rank(); ++d) {
    if (kept[d] > 1 && !by_row->varies(d)) nest.product_rows.push_back(d);
  }
  const Lane sums = take_stored_value(nest.program, both.operands, has_other_readers);
  std::vector<Lane> moved;
  for (LaneInstruction instruction : second.program) {
    for (int i = 0; i < instruction.input_count(); ++i)
      instruction.inputs[i] = moved[instruction.inputs[i]];
    if (instruction.has_operand()) {
      KernelOperand operand = rows.operands[instruction.operand];
      const std::optional<View> view = operand.view.reshaped(kept);
      if (!view || !view->windows.empty() || (operand.array == result && *view != stored))
        return std::nullopt;
      if (operand.array == result) {
        moved.push_back(sums);
        continue;
      }
      // It may update an array in place, of which the product's other tiles still read any part.
      if (operand.use == Use::kStore &&
          std::ranges::count(product.operands, operand.array, &KernelOperand::array) > 0)
        return std::nullopt;
      operand.view = view->broadcast(nest.space);
      instruction.operand = static_cast<int>(both.operands.size());
      both.operands.push_back(operand);
    }
    moved.push_back(append(nest.program, instruction));
  }
  if (std::ssize(nest.program) > limits.most_instructions ||
      std::ssize(both.operands) > limits.most_operands + 2)
    return std::nullopt;
  for (const int origin : rows.origins) {
    if (std::ranges::count(both.origins, origin) == 0) both.origins.push_back(origin);
  }
  return both;
}

}  // namespace tvp
