#pragma once

#include <cstdint>

namespace tvp {

// In [0, 1), from 64 random bits. The standard's distributions differ between libraries.
constexpr double uniform_from(std::uint64_t bits) {
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace tvp
