#include "compiler/tpu/memory/tiled_layouts.h"

#include <map>

#include "compiler/ir/kernel/split_dimensions.h"
#include "compiler/ir/tensor/composed_view.h"
#include "compiler/program/address_table.h"
#include "models/isa/address_map.h"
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
    array.unpadded_row = width;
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
    }
    return true;
  }

  KernelProgram& program_;
  std::int64_t lanes_;
  std::vector<std::vector<Kernel*>> users_;  // by array
};

// Returns whether the store then leaves nothing of its array unwritten.
bool write_padding(KernelOperand& store, const Array& array, std::int64_t lanes) {
  const View& view = store.view;
  const std::int64_t width = array.unpadded_row, stored = element_count(view.compact().shape);
  if (width == 0) return stored == array.elements;
  const int dim = lane_dim_of(view);
  const std::int64_t pitch = round_up(width, lanes);
  if (dim < 0 || view.shape[dim] != width) return false;
  store.moved_row = {width, 0, pitch};
  return stored / width * pitch == array.elements;
}

void read_whole_registers(KernelOperand& load, std::int64_t lanes) {
  const View& view = load.view;
  const int dim = lane_dim_of(view);
  if (dim < 0 || !has_aligned_rows(view, lanes)) return;
  const std::int64_t used = view.shape[dim], before = view.offset % lanes;
  const std::int64_t elements = round_up(before + used, lanes);
  if (elements > used && elements <= kMostPadding * used) load.moved_row = {used, before, elements};
}

}  // namespace

void pad_rows(KernelProgram& program, const Target& target) {
  if (!target.profile.has_tiled_layouts) return;
  RowPadding padding(program, static_cast<std::int64_t>(target.chip.vpu.lanes));
  for (int array = 0; array < std::ssize(program.arrays); ++array) padding.pad(array);
}

void move_whole_registers(KernelProgram& program, const MemoryPlan& plan, const Target& target) {
  if (!target.profile.has_tiled_layouts) return;
  const auto lanes = static_cast<std::int64_t>(target.chip.vpu.lanes);
  const auto is_tiled = [&](const Kernel& kernel, const KernelOperand& operand) {
    return operand.array >= 0 && is_plain(kernel, operand) &&
           plan.addresses[operand.array] >= isa::kHbm &&
           program.arrays[operand.array].elements % lanes == 0;
  };
  // Only an array that is written once, and whole, has values beside those that a load needs.
  std::vector<int> writers;
  std::vector<bool> is_whole;
  for (const Array& array : program.arrays) {
    writers.push_back(array.is_written_by_host() ? 1 : 0);
    // What stays from one launch to the next, such as a cache, may be filled only in part.
    const bool is_resident = array.address && !address_table::slot_of(*array.address);
    is_whole.push_back(array.is_written_by_host() && !is_resident);
  }
  for (Kernel& kernel : program.kernels) {
    for (KernelOperand& operand : kernel.operands) {
      if (operand.use != Use::kStore) continue;
      const bool covers =
          is_tiled(kernel, operand) && write_padding(operand, program.arrays[operand.array], lanes);
      is_whole[operand.array] = ++writers[operand.array] == 1 && covers;
    }
  }
  for (Kernel& kernel : program.kernels) {
    for (KernelOperand& operand : kernel.operands) {
      if (operand.is_loaded() && is_tiled(kernel, operand) && is_whole[operand.array])
        read_whole_registers(operand, lanes);
    }
  }
}

}  // namespace tvp
