#include "compiler/frontends/onnx/operators/shared.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::onnx {

Shape per_axis(const Call& call, const std::string& name, std::size_t count, std::int64_t fallback,
               std::int64_t lowest) {
  Shape values = call.integers(name, Shape(count, fallback));
  require(values.size() == count, "{} has {} entries, not {}", name, values.size(), count);
  for (const std::int64_t value : values) bounded(value, name, lowest);
  return values;
}

Windows windows_of(const Call& call, const Value& x, const Shape& kernel) {
  const std::size_t count = kernel.size();
  if (count == 0 || std::ssize(kernel) != x.rank() - 2) {
    throw InputError("a kernel {} does not suit an input {}", to_string(kernel),
                     to_string(x.shape()));
  }
  require(call.integers("kernel_shape", kernel) == kernel,
          "kernel_shape is not the shape of the weights");
  const Shape strides = per_axis(call, "strides", count, 1, 1);
  const Shape dilations = per_axis(call, "dilations", count, 1, 1);
  const Shape pads = per_axis(call, "pads", 2 * count, 0, 0);
  const std::string auto_pad =
      call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});

  Windows windows;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t size = x.shape()[2 + i];
    const std::int64_t span = (bounded(kernel[i], "a kernel size", 1) - 1) * dilations[i] + 1;
    std::int64_t before = auto_pad == "NOTSET" ? pads[i] : 0;
    std::int64_t after = auto_pad == "NOTSET" ? pads[count + i] : 0;
    if (auto_pad.starts_with("SAME")) {
      const std::int64_t total =
          std::max<std::int64_t>(0, (ceil_div(size, strides[i]) - 1) * strides[i] + span - size);
      before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
      after = total - before;
    }
    const std::int64_t room = size + before + after - span;
    const bool rounds_up = call.flag("ceil_mode") && !auto_pad.starts_with("SAME");
    require(room >= (rounds_up ? 1 - strides[i] : 0),
            "a window of {} is larger than the padded input's {}", span, room + span);
    std::int64_t positions = (rounds_up ? ceil_div(room, strides[i]) : room / strides[i]) + 1;
    // Rounding up never adds a window that starts past the input.
    if (rounds_up && (positions - 1) * strides[i] >= size + before) --positions;
    windows.slides.push_back({kernel[i], strides[i], dilations[i], before, positions});
    windows.pads_after.push_back(after);
  }
  return windows;
}

}  // namespace tvp::onnx
