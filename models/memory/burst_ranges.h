#pragma once

#include <cstdlib>

#include "models/common/access_pattern.h"

namespace tvp {

struct BurstRange {
  std::uint64_t begin, end;  // bytes
  bool has_gaps;             // smaller than a burst

  // Whether the access leaves out some bytes of the burst that starts there.
  bool is_partial(std::uint64_t start, std::uint64_t burst) const {
    return has_gaps || start < begin || start + burst > end;
  }
  // How many of the bursts with these numbers, and those between them, are partial.
  std::uint64_t partial_among(std::uint64_t first, std::uint64_t last, std::uint64_t burst) const {
    if (has_gaps) return last - first + 1;
    return (is_partial(first * burst, burst) ? 1 : 0) +
           (last > first && is_partial(last * burst, burst) ? 1 : 0);
  }
};

// Calls visit(range) for what an access touches, in order. Neighbours that share a burst fetch it
// once.
template <class Visit>
void for_each_burst_range(std::uint64_t address, const AccessPattern& pattern, std::uint64_t burst,
                          Visit visit) {
  BurstRange open = {0, 0, false};
  const auto add = [&](BurstRange next) {
    if (next.begin == open.end && next.has_gaps == open.has_gaps) {
      open.end = next.end;
      return;
    }
    if (next.begin >= open.begin && next.begin < open.end + burst) {
      next.begin = std::max(next.begin, round_up(open.end, burst));
      if (next.begin >= next.end) return;
    }
    if (open.end > open.begin) visit(open);
    open = next;
  };
  const std::int64_t stride = pattern.walk.row().stride;
  const std::uint64_t step = std::abs(stride);
  const std::uint64_t bytes = pattern.walk.element_bytes();
  for (const std::int64_t start : pattern.starts()) {
    pattern.walk.for_each_row([&](std::int64_t offset, std::int64_t count) {
      const std::uint64_t lowest =
          address + start + offset + std::min<std::int64_t>(0, (count - 1) * stride);
      if (step <= burst) return add({lowest, lowest + (count - 1) * step + bytes, step > bytes});
      for (std::int64_t i = 0; i < count; ++i)
        add({lowest + i * step, lowest + i * step + bytes, false});
    });
  }
  if (open.end > open.begin) visit(open);
}

}  // namespace tvp
