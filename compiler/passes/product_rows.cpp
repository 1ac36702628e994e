#include "compiler/passes/product_rows.h"

namespace tvp {
namespace {

// A deeper product hides its VPU work without this, and needs its freedom of tiles.
constexpr std::int64_t kDeepestWithRows = 256;

Shape without_k(const Kernel& kernel) {
  Shape shape = kernel.space;
  for (const int d : kernel.dims_with(isa::Role::kK)) shape[d] = 1;
  return shape;
}

// Returns the instruction whose value was stored.
std::uint8_t remove_store(Kernel& product) {
  if (product.program.empty()) {
    product.operands.back().use = Use::kSums;
    product.operands.back().array = -1;
    product.program = {{isa::VectorStep::kLoad,
                        {},
                        product.operands.back().type,
                        0,
                        {},
                        0,
                        product.operands.size() - 1}};
    return 0;
  }
  const std::uint8_t value = product.program.back().inputs[0];
  product.program.pop_back();
  product.operands.pop_back();
  for (isa::VectorInstruction& instruction : product.program) instruction.per_row = 0;
  return value;
}

}  // namespace

std::optional<Kernel> with_rows(const Kernel& product, const Kernel& rows, int result,
                                std::int64_t longest_row) {
  using isa::Role;
  const Shape kept = without_k(product);
  const KernelOperand& store = product.operands.back();
  if (product.dims_with(Role::kBatch).empty() ||
      element_count(product.space) > kDeepestWithRows * element_count(kept) ||
      product.find(Use::kStore) != &store || store.array != result ||
      store.view.compact() != View::dense(kept) ||
      element_count(rows.space) != element_count(kept) ||
      element_count(kept) > longest_row * element_count(without_k(rows)))
    return std::nullopt;
  const std::optional<View> by_row =
      View::dense(without_k(rows)).broadcast(rows.space).reshaped(kept);
  if (!by_row) return std::nullopt;

  Kernel both = product;
  for (int d = 0; d < both.rank(); ++d) {
    if (kept[d] > 1 && !by_row->varies(d)) both.product_rows.push_back(d);
  }
  const std::uint8_t sums = remove_store(both);
  std::vector<std::uint8_t> moved;
  for (isa::VectorInstruction instruction : rows.program) {
    for (int i = 0; i < isa::input_count(instruction); ++i)
      instruction.inputs[i] = moved[instruction.inputs[i]];
    if (instruction.step == isa::VectorStep::kLoad || instruction.step == isa::VectorStep::kStore) {
      KernelOperand operand = rows.operands[instruction.immediate];
      const std::optional<View> view = operand.view.reshaped(kept);
      if (!view || !view->windows.empty() || (operand.array == result && !view->is_dense()))
        return std::nullopt;
      if (operand.array == result) {
        moved.push_back(sums);
        continue;
      }
      operand.view = view->broadcast(both.space);
      instruction.immediate = both.operands.size();
      both.operands.push_back(operand);
    }
    moved.push_back(static_cast<std::uint8_t>(both.program.size()));
    both.program.push_back(instruction);
  }
  if (both.program.size() > isa::kMaxVectorInstructions ||
      both.operands.size() > isa::kMaxVectorOperands + 2)
    return std::nullopt;
  for (const int origin : rows.origins) {
    if (std::ranges::count(both.origins, origin) == 0) both.origins.push_back(origin);
  }
  return both;
}

}  // namespace tvp
