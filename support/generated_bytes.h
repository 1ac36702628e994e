#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "support/bytes.h"

namespace tvp {

// Contents that are too large to hold, and are the same whenever they are made.
struct GeneratedBytes {
  std::uint64_t size = 0;
  std::uint64_t row_bytes = 0;  // that are read or written together
  // Makes the bytes from `offset` on. They are whole elements.
  std::function<void(std::uint64_t offset, std::span<std::byte> out)> fill = nullptr;
};

}  // namespace tvp
