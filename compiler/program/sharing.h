#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "support/arithmetic.h"

namespace tvp {

// How the chips of a slice share tensors. There are two levels: the groups that split the batch,
// and then those that split the weights. At a level, blocks of a tensor's flat elements go to the
// ranks in turn; or with a block of 0, each has them all.
struct Sharing {
  using Blocks = std::array<std::int64_t, 2>;
  using Ranks = std::array<int, 2>;

  Ranks ways = {1, 1};
  std::vector<Ranks> ranks = {{0, 0}};  // by chip

  int chips() const { return ways[0] * ways[1]; }

  // That one chip has room for. The last ranks may have fewer.
  std::int64_t local_elements(const Blocks& blocks, std::int64_t elements) const {
    for (std::size_t level = 0; level < 2; ++level) {
      if (blocks[level] > 0)
        elements = ceil_div(elements, blocks[level] * ways[level]) * blocks[level];
    }
    return elements;
  }

  // Calls visit(first on the chip, first in the whole, count) for each stretch that the chip has,
  // or for those in a range of its own elements.
  template <class Visit>
  void for_each_stretch(const Blocks& blocks, std::int64_t elements, int chip, Visit visit,
                        std::int64_t begin = 0, std::int64_t end = INT64_MAX) const {
    const std::int64_t local = std::min(end, local_elements(blocks, elements));
    for (std::int64_t first = begin, count = 0; first < local; first += count) {
      std::int64_t place = first;
      count = local - first;
      for (std::size_t level = 2; level-- > 0;) {
        const std::int64_t block = blocks[level];
        if (block == 0) continue;
        count = std::min(count, block - place % block);
        place = (place / block * ways[level] + ranks[chip][level]) * block + place % block;
      }
      if (place < elements) visit(first, place, std::min(count, elements - place));
    }
  }
};

}  // namespace tvp
