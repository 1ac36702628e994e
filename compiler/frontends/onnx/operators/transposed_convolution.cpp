#include <algorithm>
#include <numeric>

#include "compiler/frontends/onnx/operators/shared.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

// Output q * stride + p takes only the taps k whose k * dilation leaves the remainder p, its phase.
// So each phase is an ordinary convolution, and their results interleave. No inserted zero is
// multiplied, which would waste the MXU and turn an infinite input into NaN.
namespace tvp::onnx {
namespace {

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

// Neighbouring phases of one axis that read the input alike, and so share a convolution.
struct PhaseRun {
  std::int64_t first_phase, first_tap, count;
  Slide slide;
};

struct AxisPhases {
  std::int64_t stride;
  std::int64_t tap_step;  // between the taps of one phase
  std::vector<PhaseRun> runs;
};

AxisPhases phases_of(std::int64_t kernel, std::int64_t stride, std::int64_t dilation,
                     std::int64_t positions) {
  const std::int64_t common = std::gcd(stride, dilation);
  AxisPhases axis = {stride, stride / common, {}};
  for (std::int64_t tap = 0; tap < std::min(kernel, axis.tap_step); ++tap) {
    const std::int64_t taps = ceil_div(kernel - tap, axis.tap_step);
    if (dilation == 1 && tap > 0 && axis.runs.back().slide.kernel == taps) {
      ++axis.runs.back().count;
      continue;
    }
    axis.runs.push_back({tap * dilation % stride,
                         tap,
                         1,
                         {.kernel = taps,
                          .dilation = dilation / common,
                          .pad_before = tap * dilation / stride + (taps - 1) * (dilation / common),
                          .positions = positions}});
  }
  std::ranges::sort(axis.runs, {}, &PhaseRun::first_phase);
  return axis;
}

// `w` is [group, phases..., filter, channel, taps...], cut to one run on each axis that `slides`
// covers. The result is [batch, group, phases..., filter, positions...].
Value convolve_phases(const Value& x, const Value& w, const std::vector<AxisPhases>& axes,
                      const std::vector<Slide>& slides) {
  const auto count = static_cast<int>(axes.size()), at = static_cast<int>(slides.size());
  if (at == count) {
    const Shape outer = part(w.shape(), 0, count + 2);
    return regroup(convolve(x, regroup(w, 0, count + 2, {element_count(outer)}), slides, w.size(0)),
                   1, 1, outer);
  }
  const std::vector<PhaseRun>& runs = axes[at].runs;
  const int tap_axis = count + 3 + at;
  std::vector<Value> pieces;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const PhaseRun& run = runs[i];
    const Value taps =
        slice(slice(w, 1 + at, run.first_tap, run.count), tap_axis, 0, run.slide.kernel);
    pieces.push_back(convolve_phases(x, flip(taps, tap_axis), axes, joined(slides, {run.slide})));
    // No tap reaches the phases up to the next run.
    Shape gap = pieces.back().shape();
    gap[2 + at] = (i + 1 < runs.size() ? runs[i + 1].first_phase : axes[at].stride) -
                  run.first_phase - run.count;
    pieces.push_back(full(x.graph(), pieces.back().type(), gap, 0));
  }
  return concat(pieces, 2 + at);
}

}  // namespace

void transposed_convolution(Call& call) {
  call.require_one_type();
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

  const std::int64_t filters = w.size(1);
  w = move_axis(regroup(w, 0, 1, {groups, w.size(0) / groups}), 2, 1);
  std::vector<AxisPhases> axes;
  Axes order = {0};
  Shape shape = {x.size(0)};
  for (int i = 0; i < count; ++i) {
    const std::int64_t positions = ceil_div(crop.before[i] + crop.size[i], strides[i]);
    axes.push_back(phases_of(kernel[i], strides[i], dilations[i], positions));
    // The padding only squares off the table of taps by phase; no run reads it.
    const std::int64_t step = std::min(axes[i].tap_step, kernel[i]);
    const std::int64_t taps = ceil_div(kernel[i], step);
    const int axis = 3 + 2 * i;
    w = regroup(pad_axis(w, axis, 0, taps * step - kernel[i], 0), axis, 1, {taps, step});
    w = move_axis(w, axis + 1, 1 + i);
    order = joined(order, {3 + count + i, 2 + i});
    shape.push_back(positions * strides[i]);
  }

  // Channels go last, and phases interleave.
  Value y = transpose(convolve_phases(x, w, axes, {}), joined(order, {1, 2 + count}));
  y = reshape(y, joined(shape, {groups * filters}));
  for (int i = 0; i < count; ++i) y = slice(y, 1 + i, crop.before[i], crop.size[i]);
  call.give(with_bias(move_axis(y, 1 + count, 1), call));
}

}  // namespace tvp::onnx
