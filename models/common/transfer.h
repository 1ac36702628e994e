#pragma once

#include <cstdint>
#include <memory>

#include "models/common/access_pattern.h"
#include "models/common/tile_data.h"

namespace tvp {

// One read or write of a whole tile.
struct Transfer {
  std::uint64_t address = 0;  // as the initiator sees it; routers change only the payload's
  AccessPattern pattern;
  bool moves_data = true;  // or asks for the timing only
  // Given with a write, and set by the target of a read.
  std::shared_ptr<TileData> data = nullptr;
};

}  // namespace tvp
