#include "compiler/ir/tensor/constant_view.h"

#include <algorithm>

#include "models/numerics/lanes.h"

namespace tvp {
namespace {

// Where element `index` of the view's row-major order lies, or nullopt if it is padding.
std::optional<std::int64_t> offset_of_element(const View& view, std::int64_t index) {
  const auto dot = [&](const Shape& steps) {
    std::int64_t sum = 0;
    std::int64_t rest = index;
    for (int d = view.rank() - 1; d >= 0; rest /= view.shape[d--])
      sum += rest % view.shape[d] * steps[d];
    return sum;
  };
  std::int64_t offset = view.offset + dot(view.strides);
  for (const Window& window : view.windows) {
    const std::int64_t at = window.start + dot(window.steps);
    if (at < 0 || at >= window.size) return std::nullopt;
    offset += at * window.stride;
  }
  return offset;
}

}  // namespace

void ConstantView::read_some(std::int64_t first, std::int64_t count, std::byte* out) const {
  const std::int64_t bytes = size_of(type);
  if (!view.windows.empty()) {
    const Tensor fill = make_tensor(std::vector{view.fill}, {}).converted(type);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::optional<std::int64_t> offset = offset_of_element(view, first + i);
      std::copy_n(offset ? data.data() + *offset * bytes : fill.bytes.data(), bytes,
                  out + i * bytes);
    }
    return;
  }
  const std::byte* base = data.data() + view.offset * bytes;
  const Strided walk = view.walk(bytes);
  walk.for_each_row(first, count, [&](std::int64_t offset, std::int64_t piece) {
    copy_elements(out, bytes, base + offset, walk.row().stride, piece, bytes);
    out += piece * bytes;
  });
}

void ConstantView::read(ElementType to, std::byte* out) const {
  constexpr std::int64_t kElementsAtOnce = 4096;
  const std::int64_t count = element_count(view.shape);
  const std::int64_t bytes = size_of(type);
  const Strided walk = view.walk(bytes);
  const std::byte* first = data.data() + view.offset * bytes;
  if (view.windows.empty() && to == type) return walk.gather(first, out);
  if (view.windows.empty() && walk.is_contiguous())
    return convert_elements(type, first, to, out, count);
  if (view.windows.empty() && view.compact().shape == view.shape &&
      view.permuted(view.memory_order()).walk(bytes).is_contiguous()) {
    // A transposition: converting first reads the source in order.
    const Buffer converted(count * size_of(to));
    convert_elements(type, first, to, converted.data(), count);
    return view.walk(size_of(to)).gather(converted.data(), out);
  }
  const Buffer chunk(kElementsAtOnce * bytes);
  for (std::int64_t done = 0; done < count; done += kElementsAtOnce) {
    const std::int64_t piece = std::min(kElementsAtOnce, count - done);
    read_some(done, piece, chunk.data());
    convert_elements(type, chunk.data(), to, out + done * size_of(to), piece);
  }
}

SharedBytes ConstantView::read(ElementType to) const {
  const std::int64_t bytes = element_count(view.shape) * size_of(to);
  if (to == type && view.windows.empty() && view.walk(1).is_contiguous())
    return data.slice(view.offset * size_of(to), bytes);
  Buffer result(bytes);
  read(to, result.data());
  return SharedBytes::adopt(std::move(result));
}

}  // namespace tvp
