#include "compiler/tpu/memory/arena.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tvp {

std::optional<std::uint64_t> Arena::take(std::uint64_t bytes, int free_from, int until) {
  bytes = round_up(bytes, kAlignment);
  auto first = ranges_.begin();
  for (auto last = first; last != ranges_.end(); ++last) {
    if (last->used_until >= std::max(free_from, 0)) {
      first = last + 1;
      continue;
    }
    if (last->end - first->begin < bytes) continue;
    const Range taken = {first->begin, first->begin + bytes, until};
    last->begin = taken.end;
    ranges_.insert(ranges_.erase(first, last->begin == last->end ? last + 1 : last), taken);
    high_water_ = std::max(high_water_, taken.end);
    return taken.begin;
  }
  return std::nullopt;
}

}  // namespace tvp
