#pragma once

#include <vector>

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// The box of an array that one tile of a kernel touches. In VMEM it lies densely, with its axes
// nested as they are in the array, so that the DMA moves long runs.
class Footprint {
 public:
  // Follows either one dimension of the kernel or one window of the operand.
  struct Axis {
    int dim;
    const Window* window;
    std::int64_t stride;       // in the array, in elements
    bool is_gathered = false;  // or scattered
    std::optional<MovedRow> row = std::nullopt;

    // Whether more is moved along it than the kernel uses. That takes a tile with whole rows.
    bool is_widened(const Shape& tile) const { return row && tile[dim] == row->used; }
    std::int64_t moved(const Shape& tile) const {
      return is_widened(tile) ? row->elements : extent(tile);
    }

    // T is a number, or an expression that the scalar core works out.
    template <class T>
    T extent(const std::vector<T>& tile) const {
      if (window == nullptr) return tile[dim];
      T span = 1;
      for (std::size_t d = 0; d < tile.size(); ++d) span = span + (tile[d] - 1) * window->steps[d];
      return span;
    }
  };

  Footprint(const Kernel& kernel, const KernelOperand& operand);

  const std::vector<Axis>& axes() const { return axes_; }
  // Whether a descriptor needs a dimension for the axis.
  static bool is_needed(const Axis& axis, const Shape& tile) {
    return axis.window != nullptr || axis.is_gathered || axis.is_widened(tile) ||
           tile[axis.dim] > 1;
  }
  bool depends_on(int dim) const { return depends_[dim]; }

  struct Size {
    std::int64_t bytes;
    std::int64_t run_bytes;  // that are contiguous in the array
    int rank;
  };
  Size size(const Shape& tile) const;
  // The bytes in front of the tile's first element that move with it.
  std::int64_t lead(const Shape& tile) const;
  // In VMEM, in bytes: along each axis, and along each dimension of the kernel.
  Shape axis_strides(const Shape& tile) const;
  Shape dim_strides(const Shape& tile) const;

 private:
  std::vector<Axis> axes_;  // outermost first
  std::vector<bool> depends_;
  std::int64_t element_bytes_;
};

}  // namespace tvp
