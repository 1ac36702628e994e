#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/frontends/onnx/operators/shared.h"
#include "support/input_error.h"

// Resizing is separable. Along each axis the shapes alone decide which inputs an output reads and
// with what weights; the chip gathers those and sums them.
namespace tvp::onnx {
namespace {

constexpr std::int64_t kMaxTaps = std::int64_t{1} << 26;

struct Stretch {
  std::int64_t from, to;
  double scale;
  double roi_start = 0, roi_end = 1;
};

struct Method {
  std::string mode, coordinates, rounding;
  double cubic_a;
  bool excludes_outside, antialias;
};

Method method_of(const Call& call) {
  // Upsample, and Resize before opset 11, have no choices.
  const bool is_old = call.opset() < 11;
  Method method = {call.choice("mode", {"nearest", "linear", "bilinear", "cubic"}),
                   is_old ? "asymmetric"
                          : call.choice("coordinate_transformation_mode",
                                        {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                         "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                         "tf_crop_and_resize"}),
                   is_old ? "by_direction"
                          : call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                                         "floor", "ceil"}),
                   call.real("cubic_coeff_a", -0.75),
                   call.flag("exclude_outside"),
                   call.flag("antialias")};
  return method;
}

std::vector<double> scales_of(const Call& call) {
  if (call.has("height_scale")) return {1, 1, call.real("height_scale"), call.real("width_scale")};
  if (call.has("scales")) return call.reals("scales");
  const std::size_t input = call.opset() < 11 ? 1 : 2;
  return call.has(input) ? call.fixed_reals(input) : std::vector<double>();
}

std::vector<Stretch> stretches_of(const Call& call, const Axes& axes, const Method& method) {
  std::vector<double> scales = scales_of(call);
  const Shape sizes = call.has(3) && scales.empty() ? call.fixed_integers(3) : Shape();
  require(scales.size() + sizes.size() == axes.size(),
          "there must be a scale or a size for each of {} axes", axes.size());
  const Shape from = permuted(call[0].shape(), axes);
  require(call[0].elements() > 0, "the input is empty");
  for (std::size_t i = 0; i < sizes.size(); ++i)
    scales.push_back(static_cast<double>(sizes[i]) / static_cast<double>(from[i]));
  const std::string policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const bool keeps_aspect = !sizes.empty() && policy != "stretch";
  if (keeps_aspect)
    scales.assign(scales.size(),
                  policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));

  const bool crops = method.coordinates == "tf_crop_and_resize" && call.has(1);
  const std::vector<double> roi = crops ? call.fixed_reals(1) : std::vector<double>();
  require(!crops || roi.size() == 2 * axes.size(), "roi must have two entries an axis");
  require(std::ranges::all_of(roi, [](double at) { return std::fabs(at) < 1e6; }),
          "roi is out of range");
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double exact = scales[i] * static_cast<double>(from[i]);
    require(scales[i] > 0 && exact < kMaxTaps, "a scale of {} is out of range", scales[i]);
    // Scales are float32, and 0.7f times 10 is meant to be 7.
    std::int64_t to =
        sizes.empty() ? static_cast<std::int64_t>(static_cast<float>(exact)) : sizes[i];
    if (keeps_aspect) to = std::llround(exact);
    const bool is_fractional = sizes.empty() && static_cast<float>(exact) != static_cast<float>(to);
    require(!is_fractional || method.coordinates != "align_corners" || call.producer() == "pytorch",
            "align_corners with a length of {:.6g} is not supported: ONNX's reference and the "
            "runtimes disagree on it, and "
            "only PyTorch's meaning is known; give sizes instead of scales",
            exact);
    stretches.push_back(
        {from[i], to, scales[i], crops ? roi[i] : 0, crops ? roi[axes.size() + i] : 1});
  }
  return stretches;
}

double source_coordinate(const std::string& rule, const Stretch& stretch, double at) {
  const auto from = static_cast<double>(stretch.from);
  const auto to = static_cast<double>(stretch.to);
  const double centred = (at + 0.5) / stretch.scale - 0.5;
  if (rule == "half_pixel") return centred;
  if (rule == "half_pixel_symmetric") return centred + from / 2 * (1 - to / (stretch.scale * from));
  if (rule == "pytorch_half_pixel") return to > 1 ? centred : 0;
  if (rule == "tf_half_pixel_for_nn") return centred + 0.5;
  if (rule == "asymmetric") return at / stretch.scale;
  if (rule == "align_corners") return to > 1 ? at * (from - 1) / (to - 1) : 0;
  // The specification's reference takes the output's length before it is rounded down.
  const double length = stretch.scale * from;

  const double share = to > 1 ? at / (length - 1) : 0.5;
  return (stretch.roi_start + share * (stretch.roi_end - stretch.roi_start)) * (from - 1);
}

double nearest(const std::string& rounding, double at, double scale) {
  // Scales have float32's precision, so anything finer must not tip a tie.
  at = static_cast<float>(at);
  if (rounding == "round_prefer_floor") return std::ceil(at - 0.5);
  if (rounding == "round_prefer_ceil") return std::floor(at + 0.5);
  return rounding == "ceil" || (rounding == "by_direction" && scale < 1) ? std::ceil(at)
                                                                         : std::floor(at);
}

double filter(const Method& method, double distance) {
  if (method.mode != "cubic") return std::max(0.0, 1 - distance);
  const double a = method.cubic_a;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((distance - 5) * distance + 8) * distance * a - 4 * a : 0;
}

Value resize_axis(const Value& x, int axis, const Stretch& stretch, const Method& method,
                  double outside_value) {
  Graph& graph = x.graph();
  const double narrowing = method.antialias ? std::min(stretch.scale, 1.0) : 1;
  const double reach = std::ceil((method.mode == "cubic" ? 2 : 1) / narrowing);
  require(2 * reach * static_cast<double>(stretch.to) <= kMaxTaps, "the filter is too wide");
  const std::int64_t taps = method.mode == "nearest" ? 1 : 2 * static_cast<std::int64_t>(reach);
  const auto last = static_cast<double>(stretch.from - 1);

  Shape sources;
  Shape is_inside;
  std::vector<double> weights;
  for (std::int64_t i = 0; i < stretch.to; ++i) {
    const double at = source_coordinate(method.coordinates, stretch, static_cast<double>(i));
    is_inside.push_back(method.coordinates != "tf_crop_and_resize" || (at >= 0 && at <= last) ? 1
                                                                                              : 0);
    const double first =
        taps == 1 ? nearest(method.rounding, at, stretch.scale) : std::floor(at) + 1 - reach;
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      const double source = first + static_cast<double>(tap);
      const bool is_excluded = method.excludes_outside && (source < 0 || source > last);
      sources.push_back(static_cast<std::int64_t>(std::clamp(source, 0.0, last)));
      weights.push_back(is_excluded ? 0 : filter(method, std::fabs(source - at) * narrowing));
    }
    const double total = std::accumulate(weights.end() - taps, weights.end(), 0.0);
    std::for_each(weights.end() - taps, weights.end(), [&](double& weight) { weight /= total; });
  }

  // The taps go outside the positions, so that their sum crosses no lanes.
  const auto by_tap = [&](const Tensor& table) { return transpose(graph.constant(table), {1, 0}); };
  Value y = gather(x, by_tap(make_tensor(sources, {stretch.to, taps})), axis);
  if (taps > 1) {
    const Value factors =
        by_tap(make_tensor(weights, {stretch.to, taps}).converted(arithmetic_type(y.type())));
    y = reduce(VectorOp::kAdd, y * regroup(factors, 2, 0, Shape(x.rank() - axis - 1, 1)), {axis});
  }
  y = regroup(y, axis, 1, {});
  if (std::ranges::count(is_inside, 0) == 0) return y;
  const Value mask =
      cast(along_axis(integers(graph, is_inside), axis, y.rank()), ElementType::kBool);
  return select(mask, y, scalar_like(y, outside_value));
}

// As ONNX Runtime does, this rounds with antialiasing, and otherwise cuts off the fraction. Weights
// that fall just short of 1 must not take a step from a flat image.
Value as_integers(const Value& blended, ElementType type, const Method& method) {
  Value x = method.antialias ? map(VectorOp::kRound, {blended}) : blended * (1 + 0x1p-48);
  if (size_of(type) < 8) {
    x = minimum(maximum(x, static_cast<double>(lowest_integer(type))),
                static_cast<double>(highest_integer(type)));
  }
  return cast(type == ElementType::kU64 ? maximum(x, 0) : x, type);
}

}  // namespace

void resize(Call& call) {
  const Method method = method_of(call);
  const ElementType type = call[0].type();
  const bool blends_integers = method.mode != "nearest" && !is_float(type);
  Value x = blends_integers ? cast(call[0], ElementType::kF64) : call[0];
  const Axes axes =
      call.has("axes") ? axes_in(call.integers("axes"), x.rank()) : all_axes(x.rank());
  const std::vector<Stretch> stretches = stretches_of(call, axes, method);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Stretch& stretch = stretches[i];
    if (stretch.scale == 1 && stretch.roi_start == 0 && stretch.roi_end == 1) continue;
    x = resize_axis(x, axes[i], stretch, method, call.real("extrapolation_value", 0));
  }
  call.give(blends_integers ? as_integers(x, type, method) : x);
}

}  // namespace tvp::onnx
