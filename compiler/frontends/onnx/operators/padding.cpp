#include <cmath>

#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "compiler/ir/tensor/evaluate.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

constexpr std::int64_t kAnySign = -kMaxTensorElements;

Value pad_with_value(const Value& x, const Shape& before, const Shape& after, const Value& value) {
  const std::optional<double> fill = uniform_value(value);
  if (fill && (is_float(x.type()) || std::fabs(*fill) < 0x1p53))
    return pad(x, before, after, *fill);
  const Value is_inside = pad(full(x.graph(), ElementType::kBool, x.shape(), 1), before, after, 0);
  return select(is_inside, pad(x, before, after, 0), value);
}

// Pads one axis with elements of its own.
Value extend(const Value& x, int axis, std::int64_t before, std::int64_t after,
             const std::string& mode) {
  if (before == 0 && after == 0) return x;
  const auto size = static_cast<double>(x.size(axis));
  require(size > 0, "an empty axis cannot be padded in {} mode", mode);
  const Value position =
      iota(x.graph(), x.size(axis) + before + after) - static_cast<double>(before);
  if (mode == "edge" || size == 1) return gather(x, minimum(maximum(position, 0), size - 1), axis);
  // A gather counts a negative remainder from the end.
  if (mode == "wrap")
    return gather(x, map(VectorOp::kRem, {position, scalar_like(position, size)}), axis);
  const Value phase = map(VectorOp::kRem, {abs(position), scalar_like(position, 2 * size - 2)});
  return gather(x, minimum(phase, 2 * size - 2 - phase), axis);
}

Axes chosen_axes(const std::optional<Shape>& axes, int rank) {
  return axes ? axes_in(*axes, rank) : all_axes(rank);
}

void pad_op(Call& call) {
  Value x = call[0];
  const Shape pads =
      call.has("paddings") ? call.integers("paddings") : call.list("pads", 1).value_or(Shape());
  const Axes axes = chosen_axes(call.list("axes", 3), x.rank());
  require(pads.size() == 2 * axes.size(), "there are {} pads for {} axes", pads.size(),
          axes.size());
  Shape before(x.rank());
  Shape after(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    // A negative pad crops first.
    const std::int64_t front = bounded(pads[i], "a pad", kAnySign);
    const std::int64_t back = bounded(pads[axes.size() + i], "a pad", kAnySign);
    before[axes[i]] = std::max<std::int64_t>(front, 0);
    after[axes[i]] = std::max<std::int64_t>(back, 0);
    const std::int64_t cropped = before[axes[i]] - front;
    x = slice(x, axes[i], cropped, x.size(axes[i]) - cropped - (after[axes[i]] - back));
  }

  const std::string mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant") {
    const bool has_value = call.has(2) && call[2].elements() > 0;
    return call.give(
        pad_with_value(x, before, after,
                       has_value ? reshape(call[2], {}) : scalar_like(x, call.real("value", 0))));
  }
  for (const int axis : axes) x = extend(x, axis, before[axis], after[axis], mode);
  call.give(x);
}

void centre_crop_pad(Call& call) {
  const Value& x = call[0];
  const Axes axes = chosen_axes(call.list("axes", 2), x.rank());
  const Shape sizes = call.fixed_integers(1);
  require(sizes.size() == axes.size(), "there are {} sizes for {} axes", sizes.size(), axes.size());
  Shape before(x.rank());
  Shape after(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t growth = bounded(sizes[i], "a size", 0) - x.size(axes[i]);
    before[axes[i]] = growth / 2;
    after[axes[i]] = growth - growth / 2;
  }
  call.give(pad(x, before, after, 0));
}

}  // namespace

std::vector<Operator> resize_operators() {
  return {
      {"CenterCropPad", "axes", centre_crop_pad},
      {"Pad", "mode paddings pads value", pad_op},
      {"Resize",
       "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
       "extrapolation_value "
       "keep_aspect_ratio_policy mode nearest_mode",
       resize},
      {"Upsample", "height_scale mode scales width_scale", resize},
  };
}

}  // namespace tvp::onnx
