#pragma once

#include <memory>
#include <vector>

#include "models/common/tile_data.h"
#include "models/numerics/element_type.h"

namespace tvp {

// What a DMA engine asks of its core's VPU: to add up tiles that have been streaming in.
struct StreamedSum {
  ElementType type;
  std::int64_t elements;
  int terms;
  std::vector<const std::byte*> values;  // of each term; none in a timing-only run
  Cycles streaming_since;
  // The answer.
  std::shared_ptr<TileData> result = nullptr;
  Cycles busy = 0;
  Cycles done_at = 0;
};

}  // namespace tvp
