#include "compiler/passes/partition/view_cuts.h"

namespace tvp {

// Every other step either skips whole rounds of blocks, or stays inside one block.
std::optional<Cut> cut_of(const View& view, std::int64_t block, std::int64_t ways) {
  const std::int64_t round = block * ways;
  for (int dim = 0; dim < view.rank(); ++dim) {
    const std::int64_t stride = view.strides[dim];
    if (stride <= 0 || block % stride != 0 || view.shape[dim] % (round / stride) != 0) continue;
    std::int64_t lowest = view.offset % round;
    std::int64_t highest = lowest + block - stride;
    const auto reach = [&](std::int64_t step, std::int64_t count) {
      if (step % round != 0) (step < 0 ? lowest : highest) += step * (count - 1);
    };
    for (int other = 0; other < view.rank(); ++other) {
      if (other != dim) reach(view.strides[other], view.shape[other]);
    }
    bool slides = false;
    for (const Window& window : view.windows) {
      reach(window.stride, window.size);
      slides = slides || window.steps[dim] != 0;
    }
    if (!slides && lowest >= 0 && highest < block) return Cut{dim, block / stride};
  }
  return std::nullopt;
}

// A view that reaches from the first block to the last cannot be shifted out of its blocks without
// leaving the array.
bool holds_at_run_time(const View& view, const Cut& cut, std::int64_t block,
                       std::int64_t elements) {
  for (const Limit& limit : view.limits) {
    if (limit.dim == cut.dim || std::abs(view.strides[limit.dim]) >= block) return false;
  }
  std::int64_t lowest = view.offset, highest = view.offset;
  for (int dim = 0; dim < view.rank(); ++dim)
    (view.strides[dim] < 0 ? lowest : highest) += view.strides[dim] * (view.shape[dim] - 1);
  return view.shift.is(0) || (lowest < block && highest >= elements - block);
}

View local_view(View view, const Cut& cut, std::int64_t block, std::int64_t ways) {
  const std::int64_t round = block * ways;
  const auto shrink = [&](std::int64_t& stride) { stride /= stride % round == 0 ? ways : 1; };
  for (std::int64_t& stride : view.strides) shrink(stride);
  for (Window& window : view.windows) shrink(window.stride);
  view.offset = view.offset / round * block + view.offset % round;
  return view.sliced(cut.dim, 0, view.shape[cut.dim] / ways);
}

}  // namespace tvp
