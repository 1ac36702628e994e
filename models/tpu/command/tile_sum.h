#pragma once

#include <memory>

#include "models/common/transfer.h"
#include "models/numerics/element_type.h"

namespace tvp {

// The Transfer of each write to a VPU's sum port: two or three dense tiles, which the VPU adds up
// in order. `data` holds all of them, or only the first if `addends` holds the others.
struct TileSum : Transfer {
  struct Shape {
    ElementType type;
    int terms;
    std::int64_t elements;  // of each term

    std::size_t term_bytes() const { return static_cast<std::size_t>(elements) * size_of(type); }
    bool operator==(const Shape&) const = default;
  };

  Shape shape = {};
  std::shared_ptr<TileData> addends = nullptr;
  std::shared_ptr<TileData> result = nullptr;  // comes with the response
};

}  // namespace tvp
