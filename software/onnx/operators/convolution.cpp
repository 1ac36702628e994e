#include "software/onnx/operators.h"
#include "software/onnx/operators/shared.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

Value with_bias(const Value& y, const Call& call) {
  return call.has(2) ? y + broadcast_to(along_axis(call[2], 1, y.rank()), y.shape()) : y;
}

void convolution(Call& call) {
  const Value& x = call.ranked(0, 3);
  const Value& w = call.ranked(1, x.rank(), x.rank());
  const std::optional<Quantised>& quantised_x = call.binding(0).dequantised_from;
  const std::optional<Quantised>& quantised_w = call.binding(1).dequantised_from;
  if (quantised_x && quantised_w && can_convolve(*quantised_x, *quantised_w)) {
    return call.give(
        with_bias(cast(scaled_convolve(call, *quantised_x, *quantised_w), x.type()), call));
  }
  const Windows windows = windows_of(call, x, part(w.shape(), 2, w.rank()));
  call.give(with_bias(convolve(x, w, windows.slides, call.integer("group", 1)), call));
}

// Which part of the full result is kept along each axis.
struct Crop {
  Shape before, size;
};

Crop crop_of(const Call& call, const Value& x, const Shape& spans, const Shape& strides) {
  const std::size_t count = spans.size();
  const Shape pads = per_axis(call, "pads", 2 * count, 0, 0);
  const Shape extra = per_axis(call, "output_padding", count, 0, 0);
  const std::string auto_pad =
      call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const Shape wanted = call.integers("output_shape", Shape());
  require(wanted.empty() || wanted.size() >= count, "output_shape has too few entries");

  Crop crop;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t full = (x.shape()[2 + i] - 1) * strides[i] + spans[i] + extra[i];
    std::int64_t before = pads[i];
    std::int64_t size = full - pads[i] - pads[count + i];
    if (!wanted.empty() || auto_pad.starts_with("SAME")) {
      size = wanted.empty() ? x.shape()[2 + i] * strides[i] : wanted[wanted.size() - count + i];
      const std::int64_t total =
          std::max<std::int64_t>(0, full - bounded(size, "an output size", 0));
      before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    crop.before.push_back(before);
    crop.size.push_back(bounded(size, "an output size", 0));
  }
  return crop;
}

// out[q * stride + p] = sum over j of x[q - j] * w[j * stride + p]: an ordinary convolution with a
// filter for each phase p, whose results interleave. No inserted zero of the input is multiplied.
void transposed_convolution(Call& call) {
  const Value& x = call.ranked(0, 3);
  const int count = x.rank() - 2;
  Value w = call.ranked(1, x.rank(), x.rank());
  const std::int64_t groups = bounded(call.integer("group", 1), "group", 1);
  require(w.size(0) == x.size(1) && w.size(0) % groups == 0,
          "weights {} in {} groups do not suit an input {}", to_string(w.shape()), groups,
          to_string(x.shape()));
  const Shape kernel = part(w.shape(), 2, w.rank());
  require(call.integers("kernel_shape", kernel) == kernel,
          "kernel_shape is not the shape of the weights");
  const Shape strides = per_axis(call, "strides", count, 1, 1);
  const Shape dilations = per_axis(call, "dilations", count, 1, 1);
  Shape spans;
  for (int i = 0; i < count; ++i)
    spans.push_back((bounded(kernel[i], "a kernel size", 1) - 1) * dilations[i] + 1);
  const Crop crop = crop_of(call, x, spans, strides);

  // The weights become [group, phases..., filter, channel, taps...].
  const std::int64_t filters = w.size(1);
  w = move_axis(regroup(w, 0, 1, {groups, w.size(0) / groups}), 2, 1);
  std::vector<Slide> slides;
  for (int i = 0; i < count; ++i) {
    const int axis = 3 + 2 * i;
    const std::int64_t taps = ceil_div(spans[i], strides[i]);
    w = regroup(pad_axis(unsqueeze(w, axis + 1), axis + 1, 0, dilations[i] - 1, 0), axis, 2,
                {kernel[i] * dilations[i]});
    w = regroup(pad_axis(w, axis, 0, taps * strides[i] - w.size(axis), 0), axis, 1,
                {taps, strides[i]});
    w = move_axis(flip(w, axis), axis + 1, 1 + i);
    slides.push_back({.kernel = taps,
                      .pad_before = taps - 1,
                      .positions = ceil_div(crop.before[i] + crop.size[i], strides[i])});
  }
  const Shape outer = joined(joined({groups}, strides), {filters});
  Value y = regroup(convolve(x, regroup(w, 0, count + 2, {element_count(outer)}), slides, groups),
                    1, 1, outer);

  // From [batch, group, phases..., filter, positions...] to channels last, with phases interleaved.
  Axes order = {0};
  Shape shape = {x.size(0)};
  for (int i = 0; i < count; ++i) {
    order = joined(order, {3 + count + i, 2 + i});
    shape.push_back(slides[i].positions * strides[i]);
  }
  y = reshape(transpose(y, joined(order, {1, 2 + count})), joined(shape, {groups * filters}));
  for (int i = 0; i < count; ++i) y = slice(y, 1 + i, crop.before[i], crop.size[i]);
  call.give(with_bias(move_axis(y, 1 + count, 1), call));
}

}  // namespace

std::vector<Operator> convolution_operators() {
  return {
      {"Conv", kConvAttributes, convolution},
      {"ConvTranspose",
       "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
       transposed_convolution},
  };
}

}  // namespace tvp::onnx
