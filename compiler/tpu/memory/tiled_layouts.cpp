#include "compiler/tpu/memory/tiled_layouts.h"

#include <map>

#include "compiler/ir/kernel/split_dimensions.h"
#include "compiler/ir/tensor/composed_view.h"
#include "models/isa/commands.h"

namespace tvp {
namespace {

// For a narrower row, XLA would rather put another axis across the lanes.
constexpr std::int64_t kMostPadding = 4;

// The dimension along which a view's elements are neighbours, or -1.
int lane_dim_of(const View& view) {
  const auto found = std::ranges::find(view.strides, 1);
  return found == view.strides.end() ? -1 : static_cast<int>(found - view.strides.begin());
}

bool is_plain(const Kernel& kernel, const KernelOperand& operand) {
  const auto* nest = kernel.as<kernel::Nest>();
  return nest != nullptr && !nest->gather && !operand.view.is_run_time();
}

// Whether all its rows start at the same place in a register.
bool has_aligned_rows(const View& view, std::int64_t lanes) {
  const auto is_aligned = [&](std::int64_t stride) { return stride % lanes == 0; };
  return std::ranges::count_if(view.strides, is_aligned) + 1 == view.rank() &&
         std::ranges::all_of(view.windows, is_aligned, &Window::stride);
}

class RowPadding {
 public:
  RowPadding(KernelProgram& program, std::int64_t lanes)
      : program_(program), lanes_(lanes), users_(program.arrays.size()) {
    for (Kernel& kernel : program.kernels) {
      for (const KernelOperand& operand : kernel.operands) {
        if (operand.array >= 0) users_[operand.array].push_back(&kernel);
      }
    }
  }

  void pad(int number) {
    Array& array = program_.arrays[number];
    const std::int64_t width = width_of(number), pitch = round_up(width, lanes_);
    if (array.is_written_by_host() || array.is_output || pitch == width ||
        pitch > kMostPadding * width || array.elements % width != 0 || array.elements == width)
      return;
    const View padded = {{array.elements / width, width}, {pitch, 1}};
    std::map<Kernel*, Kernel> changed;
    for (Kernel* user : users_[number]) {
      const auto [entry, is_new] = changed.emplace(user, *user);
      if (is_new && !follow(entry->second, number, padded)) return;
    }
    for (auto& [user, kernel] : changed) *user = std::move(kernel);
    array.elements = padded.shape[0] * pitch;
  }

 private:
  // Of a row, as the first product that reads or writes the array has it; 0 if none does.
  std::int64_t width_of(int number) const {
    for (const Kernel* user : users_[number]) {
      for (const KernelOperand& operand : user->operands) {
        const int dim = lane_dim_of(operand.view);
        if (operand.array == number && user->has_product() && dim >= 0)
          return operand.view.shape[dim];
      }
    }
    return 0;
  }

  bool follow(Kernel& kernel, int number, const View& padded) const {
    for (KernelOperand& operand : kernel.operands) {
      if (operand.array != number) continue;
      if (!is_plain(kernel, operand) ||
          !split_dimensions(kernel, pieces_for_composing(operand.view, padded), isa::kMaxRank))
        return false;
      const std::optional<View> view = composed(operand.view, padded);
      if (!view) return false;
      operand.view = *view;
      const int dim = lane_dim_of(*view);
      if (operand.use == Use::kStore && dim >= 0 && view->shape[dim] == padded.shape[1])
        operand.moved_row = {view->shape[dim], 0, padded.strides[0]};
    }
    return true;
  }

  KernelProgram& program_;
  std::int64_t lanes_;
  std::vector<std::vector<Kernel*>> users_;  // by array
};

}  // namespace

void use_tiled_layouts(KernelProgram& program, const Target& target) {
  if (!target.profile.has_tiled_layouts) return;
  const auto lanes = static_cast<std::int64_t>(target.chip.vpu.lanes);
  RowPadding padding(program, lanes);
  for (int array = 0; array < std::ssize(program.arrays); ++array) padding.pad(array);

  for (Kernel& kernel : program.kernels) {
    for (KernelOperand& operand : kernel.operands) {
      const View& view = operand.view;
      const int dim = lane_dim_of(view);
      if (!operand.is_loaded() || !is_plain(kernel, operand) || dim < 0 ||
          !has_aligned_rows(view, lanes) || program.arrays[operand.array].elements % lanes != 0)
        continue;
      const std::int64_t before = view.offset % lanes;
      const std::int64_t elements = round_up(before + view.shape[dim], lanes);
      if (elements > view.shape[dim] && elements <= kMostPadding * view.shape[dim])
        operand.moved_row = {view.shape[dim], before, elements};
    }
  }
}

}  // namespace tvp
