#include "compiler/ir/kernel/verify.h"

#include "compiler/ir/tensor/verify.h"

namespace tvp {
namespace {

void verify_lane_program(const LaneProgram& program, const std::vector<KernelOperand>& operands) {
  for (std::size_t position = 0; position < program.size(); ++position) {
    const LaneInstruction& instruction = program[position];
    for (int i = 0; i < instruction.input_count(); ++i) {
      const Lane input = instruction.inputs[i];
      verify_that(input < position && program[input].step != LaneStep::kStore,
                  "v{} uses v{}, which is no earlier value", position, input);
    }
    if (!instruction.has_operand()) continue;
    verify_that(std::cmp_less(instruction.operand, operands.size()), "v{} has no operand",
                position);
    const KernelOperand& operand = operands[instruction.operand];
    const bool is_written =
        operand.use == Use::kStore || (feeds_product(operand.use) && operand.array < 0);
    verify_that(
        is_written == (instruction.step == LaneStep::kStore) && operand.type == instruction.type,
        "v{} does not suit its operand", position);
  }
}

void verify_nest(const Kernel& kernel, const kernel::Nest& nest) {
  verify_that(nest.roles.size() == nest.space.size(), "each dimension needs a role");
  for (const KernelOperand& operand : kernel.operands) {
    verify_that(operand.view.shape == nest.space, "an operand has the shape {}",
                to_string(operand.view.shape));
    for (const Limit& limit : operand.view.limits)
      verify_that(limit.size == kernel.extent(limit.dim, 0), "dimension {} has two sizes",
                  limit.dim);
  }
  verify_that(nest.product.has_value() == (kernel.find(Use::kLeft) != nullptr) &&
                  nest.product.has_value() == (kernel.find(Use::kRight) != nullptr),
              "a product, and only a product, has an A and a B");
  verify_that(nest.gather.has_value() == (kernel.find(Use::kIndices) != nullptr),
              "a gather or a scatter, and no other nest, has indices");
  verify_that(kernel.find(Use::kStore) != nullptr, "it stores nothing");
  verify_lane_program(nest.prologue, kernel.operands);
  verify_lane_program(nest.program, kernel.operands);
}

void verify_claimed_rows(const Kernel& kernel, const kernel::Claimed& claimed) {
  const std::size_t inputs = claimed.call->is_shared.size();
  verify_that(kernel.operands.size() == inputs + claimed.call->results.size(), "it has {} operands",
              kernel.operands.size());
  for (std::size_t i = 0; i < kernel.operands.size(); ++i) {
    const auto& [use, array, type, view, moved_row] = kernel.operands[i];
    verify_that(use == (i < inputs ? Use::kLoad : Use::kStore) && view.rank() > 0 &&
                    part(view.shape, 0, view.rank() - 1) == claimed.rows &&
                    (i < inputs || type == claimed.call->results[i - inputs].type),
                "#{} does not suit its unit", i);
  }
}

class KernelVerifier {
 public:
  explicit KernelVerifier(const KernelProgram& program) : program_(program) {
    for (const Array& array : program.arrays) is_written_.push_back(array.is_written_by_host());
  }

  void check(const Kernel& kernel) {
    verify_that(!kernel.origins.empty(), "it has no origin");
    check_nesting(kernel);
    for (const KernelOperand& operand : kernel.operands) {
      const bool is_made = feeds_product(operand.use) && operand.array < 0 &&
                           !kernel.as<kernel::Nest>()->prologue.empty();
      if (operand.use != Use::kSums && !is_made) check_operand(operand);
    }
    for (const KernelOperand& operand : kernel.operands) {
      if (operand.use == Use::kStore) is_written_[operand.array] = true;
    }
    if (const auto* nest = kernel.as<kernel::Nest>()) verify_nest(kernel, *nest);
    if (const auto* claimed = kernel.as<kernel::Claimed>()) verify_claimed_rows(kernel, *claimed);
  }

  void finish() const { verify_that(open_.empty(), "kernel IR: a region has no end"); }

 private:
  void check_nesting(const Kernel& kernel) {
    if (kernel.is<kernel::Else, kernel::End>()) {
      verify_that(!open_.empty() && open_.back()->is<kernel::If>() == kernel.is<kernel::Else>(),
                  "it does not match the region that is open");
      open_.pop_back();
    }
    verify_that(open_.empty() || !kernel.is<kernel::Lookup>(),
                "a lookup cannot be inside a region");
    if (kernel.opens_region() || kernel.is<kernel::Else>()) open_.push_back(&kernel);
  }

  void check_operand(const KernelOperand& operand) const {
    verify_that(operand.array >= 0 && operand.array < std::ssize(program_.arrays),
                "an operand has no array");
    const Array& array = program_.arrays[operand.array];
    verify_that(operand.type == array.type, "it takes @{} for {}, and that is {}", operand.array,
                name_of(operand.type), name_of(array.type));
    verify_that(stays_inside(operand.view, array.elements), "a view leaves @{}", operand.array);
    verify_that(operand.use == Use::kStore ? !array.contents : is_written_[operand.array],
                "it writes a constant, or reads what nothing has written: @{}", operand.array);
  }

  const KernelProgram& program_;
  std::vector<bool> is_written_;
  std::vector<const Kernel*> open_;
};

}  // namespace

void verify(const KernelProgram& program) {
  KernelVerifier verifier(program);
  for (std::size_t position = 0; position < program.kernels.size(); ++position) {
    try {
      verifier.check(program.kernels[position]);
    } catch (const VerifyError& error) {
      throw VerifyError(fmt::format("kernel IR: kernel {}: {}", position, error.what()));
    }
  }
  verifier.finish();
}

}  // namespace tvp
