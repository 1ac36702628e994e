#include "compiler/ir/tensor/view.h"

#include <algorithm>
#include <numeric>

#include "support/input_error.h"

namespace tvp {
namespace {

// A view whose dimension d moves `scale` times as far as dimension `from` of the old one.
struct Source {
  int from = -1;  // -1: it does not move
  std::int64_t scale = 1;
};

View remapped(const View& old, const Shape& shape, const std::vector<Source>& sources) {
  const auto remap = [&](const Shape& strides) {
    Shape result(shape.size());
    for (std::size_t d = 0; d < shape.size(); ++d) {
      const auto [from, scale] = sources[d];
      if (from >= 0 && shape[d] > 1) result[d] = strides[from] * scale;
    }
    return result;
  };
  View view = {shape, remap(old.strides), old.offset, old.windows, old.fill};
  for (Window& window : view.windows) window.steps = remap(window.steps);
  return view;
}

std::int64_t distance_along(const View& view, int dim) {
  std::int64_t stride = view.strides[dim];
  for (const Window& window : view.windows) stride += window.steps[dim] * window.stride;
  return std::abs(stride);
}

}  // namespace

View View::dense(const Shape& shape) {
  View view = {shape, Shape(shape.size())};
  std::int64_t stride = element_count(shape) == 0 ? 0 : 1;
  for (int d = view.rank() - 1; d >= 0; --d) {
    view.strides[d] = shape[d] > 1 ? stride : 0;
    stride *= shape[d];
  }
  return view;
}

bool View::varies(int dim) const {
  return strides[dim] != 0 ||
         std::ranges::any_of(windows, [&](const Window& window) { return window.steps[dim] != 0; });
}

Axes View::memory_order() const {
  Axes moving = all_axes(rank());
  std::erase_if(moving, [this](int dim) { return !varies(dim); });
  Axes sorted = moving;
  std::ranges::stable_sort(sorted, std::greater{},
                           [this](int d) { return distance_along(*this, d); });
  Axes order = all_axes(rank());
  for (std::size_t i = 0; i < moving.size(); ++i) order[moving[i]] = sorted[i];
  return order;
}

View View::permuted(const Axes& order) const {
  std::vector<Source> sources;
  for (const int axis : order) sources.push_back({axis});
  return remapped(*this, tvp::permuted(shape, order), sources);
}

bool are_adjacent(const View& view, int outer, int inner) {
  const auto adjacent = [&](const Shape& steps) {
    return steps[outer] == steps[inner] * view.shape[inner];
  };
  return adjacent(view.strides) && std::ranges::all_of(view.windows, adjacent, &Window::steps);
}

std::optional<View> View::reshaped(const Shape& to) const {
  if (element_count(to) == 0) return dense(to);
  // From the inside out, deal each run of adjacent old dimensions to the new ones.
  std::vector<Source> sources(to.size());
  int next = rank() - 1;
  Source run;
  std::int64_t left = 1;
  for (int d = static_cast<int>(to.size()) - 1; d >= 0; --d) {
    if (to[d] == 1) continue;
    if (left == 1) {
      run = {};
      for (int inner = -1; next >= 0; --next) {
        if (shape[next] == 1) continue;
        if (inner >= 0 && !are_adjacent(*this, next, inner)) break;
        if (inner < 0) run.from = next;
        left *= shape[next];
        inner = next;
      }
    }
    if (left % to[d] != 0) return std::nullopt;
    sources[d] = run;
    run.scale *= to[d];
    left /= to[d];
  }
  return remapped(*this, to, sources);
}

View View::broadcast(const Shape& to) const {
  const int added = static_cast<int>(to.size()) - rank();
  std::vector<Source> sources(to.size());
  for (int d = 0; d < rank(); ++d) {
    if (added < 0 || (shape[d] != 1 && shape[d] != to[d + added])) {
      throw InputError("shape {} does not broadcast to {}", to_string(shape), to_string(to));
    }
    sources[d + added].from = d;
  }
  return element_count(to) == 0 ? dense(to) : remapped(*this, to, sources);
}

View View::sliced(int dim, std::int64_t start, std::int64_t count, std::int64_t step) const {
  View view = *this;
  view.shape[dim] = count;
  if (element_count(view.shape) == 0) return dense(view.shape);
  view.offset += start * strides[dim];
  view.strides[dim] *= count > 1 ? step : 0;
  for (Window& window : view.windows) {
    window.start += start * window.steps[dim];
    window.steps[dim] *= count > 1 ? step : 0;
  }
  return view;
}

View View::compact() const {
  View view = *this;
  for (int d = 0; d < rank(); ++d) {
    if (!varies(d)) view.shape[d] = std::min<std::int64_t>(shape[d], 1);
  }
  return view;
}

Strided View::walk(std::int64_t element_bytes) const {
  Strided walk(element_bytes);
  for (int d = 0; d < rank(); ++d) walk.add_loop(shape[d], strides[d] * element_bytes);
  return walk;
}

Axes all_axes(int rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes inverse(const Axes& order) {
  Axes result(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) result[order[i]] = static_cast<int>(i);
  return result;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& size = result[result.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) {
      throw InputError("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  return result;
}

}  // namespace tvp
