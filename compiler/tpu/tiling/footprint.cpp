#include "compiler/tpu/tiling/footprint.h"

#include <algorithm>
#include <ranges>

namespace tvp {

Footprint::Footprint(const Kernel& kernel, const KernelOperand& operand)
    : element_bytes_(size_of(operand.type)) {
  const View& view = operand.view;
  const auto* nest = kernel.as<kernel::Nest>();
  const bool gathers =
      nest != nullptr && (nest->is_indexed(operand.use) || operand.use == Use::kIndices);
  const op::Gather* gather = gathers ? &nest->gather.value() : nullptr;
  for (int d = 0; d < view.rank(); ++d) {
    const bool is_indexed = gathers && d == gather->dim;
    depends_.push_back(is_indexed || view.varies(d));
    if (is_indexed && operand.use != Use::kIndices) {
      axes_.push_back({d, nullptr, gather->stride, true});
    } else if (is_indexed || view.strides[d] != 0) {
      axes_.push_back(
          {d, nullptr, view.strides[d], false,
           view.strides[d] == 1 && is_read(operand.use) ? operand.moved_row : std::nullopt});
    }
  }
  for (const Window& window : view.windows) axes_.push_back({-1, &window, window.stride});
  // A stride of 0 belongs to an axis of one element that is being padded.
  std::ranges::stable_sort(axes_, std::greater{}, [](const Axis& axis) {
    return axis.stride == 0 ? kMaxTensorElements : std::abs(axis.stride);
  });
}

Footprint::Size Footprint::size(const Shape& tile) const {
  std::int64_t elements = 1;
  std::int64_t run = 1;
  int rank = 0;
  for (const Axis& axis : std::views::reverse(axes_)) {
    const std::int64_t extent = axis.moved(tile);
    if (run == elements && std::abs(axis.stride) == run && !axis.is_gathered) run *= extent;
    if (__builtin_mul_overflow(elements, extent, &elements) || elements > kMaxTensorElements) {
      return {kMaxTensorElements, 1, rank};
    }
    rank += is_needed(axis, tile) ? 1 : 0;
  }
  return {elements * element_bytes_, run * element_bytes_, rank};
}

std::int64_t Footprint::lead(const Shape& tile) const {
  for (const Axis& axis : axes_) {
    if (axis.is_widened(tile)) return axis.row->before * element_bytes_;
  }
  return 0;
}

Shape Footprint::axis_strides(const Shape& tile) const {
  Shape strides(axes_.size());
  std::int64_t stride = element_bytes_;
  for (std::size_t i = axes_.size(); i-- > 0;) {
    strides[i] = stride;
    stride *= axes_[i].moved(tile);
  }
  return strides;
}

Shape Footprint::dim_strides(const Shape& tile) const {
  const Shape along_axes = axis_strides(tile);
  Shape strides(tile.size());
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    if (axis.window == nullptr) strides[axis.dim] += along_axes[i];
    for (std::size_t d = 0; axis.window != nullptr && d < tile.size(); ++d) {
      strides[d] += along_axes[i] * axis.window->steps[d];
    }
  }
  return strides;
}

}  // namespace tvp
