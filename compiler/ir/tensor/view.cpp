#include "compiler/ir/tensor/view.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/scalar/verify_error.h"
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
  View view = {shape, remap(old.strides), old.offset, old.windows, old.fill, old.shift};
  for (Window& window : view.windows) window.steps = remap(window.steps);
  for (const Limit& limit : old.limits) {
    for (int d = 0; d < view.rank(); ++d) {
      if (sources[d].from == limit.dim) view.set_limit(d, limit.size);
    }
  }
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

Expr View::extent(int dim) const {
  const auto limit = std::ranges::find(limits, dim, &Limit::dim);
  return limit == limits.end() ? shape[dim] : limit->size;
}

void View::set_limit(int dim, const Expr& size) {
  std::erase_if(limits, [&](const Limit& limit) { return limit.dim == dim; });
  if (shape[dim] > 1 && !size.is(shape[dim]))
    limits.insert(std::ranges::lower_bound(limits, dim, {}, &Limit::dim), {dim, size});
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
  const auto is_either = [&](const Limit& limit) {
    return limit.dim == outer || limit.dim == inner;
  };
  return adjacent(view.strides) && std::ranges::all_of(view.windows, adjacent, &Window::steps) &&
         std::ranges::none_of(view.limits, is_either);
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
  View view = remapped(*this, to, sources);
  if (view.limits.size() != limits.size()) return std::nullopt;
  return view;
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

View View::spread(const Shape& to, const Axes& places) const {
  std::vector<Source> sources(to.size());
  for (int d = 0; d < rank(); ++d) sources.at(places.at(d)).from = d;
  return remapped(*this, to, sources);
}

View View::sliced(int dim, std::int64_t start, std::int64_t count, std::int64_t step) const {
  View view = *this;
  verify_that(extent(dim).is_constant(), "a dimension of run-time size cannot be sliced");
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
    if (varies(d)) continue;
    view.shape[d] = std::min<std::int64_t>(shape[d], 1);
    view.set_limit(d, 1);
  }
  return view;
}

Strided View::walk(std::int64_t element_bytes) const {
  Strided walk(element_bytes);
  for (int d = 0; d < rank(); ++d) walk.add_loop(shape[d], strides[d] * element_bytes);
  return walk;
}

std::int64_t row_span(const View& view, const std::vector<bool>& along) {
  std::int64_t span = 1;
  for (int d = 0; d < view.rank(); ++d)
    span *= along[d] && view.strides[d] != 0 ? view.shape[d] : 1;
  for (const Window& window : view.windows) {
    std::int64_t extent = 1;
    for (int d = 0; d < view.rank(); ++d)
      extent += along[d] ? window.steps[d] * (view.shape[d] - 1) : 0;
    span = std::min(span, kMaxTensorElements / extent) * extent;
  }
  return span;
}

std::string to_string(const View& view) {
  std::string text = "strides " + to_string(view.strides);
  if (const Expr start = view.shift + view.offset; !start.is(0))
    text += " from " + to_string(start);
  for (const Window& window : view.windows)
    text +=
        fmt::format(" window({}{:+} of {})", to_string(window.steps), window.start, window.size);
  for (const Limit& limit : view.limits)
    text += fmt::format(" size({}: {})", limit.dim, to_string(limit.size));
  return text;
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
