#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "support/arithmetic.h"
#include "support/strided.h"

namespace tvp {

// The bytes that one transaction touches, relative to its address. Its data holds them densely,
// in this order.
struct AccessPattern {
  static constexpr std::uint32_t kNoLayer = 0xFFFFFFFF;

  Strided walk;
  // An index list: the walk is repeated from each of these. Empty means once, from zero.
  std::vector<std::int64_t> offsets = {};
  std::uint32_t layer = 0;
  std::uint32_t core = 0;  // whose command it is

  std::span<const std::int64_t> starts() const {
    static constexpr std::int64_t kOnce = 0;
    return offsets.empty() ? std::span(&kOnce, 1) : std::span(offsets);
  }
  std::uint64_t bytes() const { return static_cast<std::uint64_t>(walk.bytes()) * starts().size(); }
  // Where a byte of the data lies.
  std::int64_t offset_of(std::size_t byte) const {
    const auto each = static_cast<std::size_t>(walk.bytes());
    return starts()[byte / each] + walk.offset_of(static_cast<std::int64_t>(byte % each));
  }
  // The lowest byte offset touched, and one past the highest.
  std::pair<std::int64_t, std::int64_t> bounds() const {
    const auto [first, last] = std::ranges::minmax(starts());
    const auto [low, high] = walk.bounds();
    return {first + low, last + high};
  }
};

inline AccessPattern bytes_in_a_row(std::uint64_t count) {
  AccessPattern pattern;
  pattern.walk.add_loop(static_cast<std::int64_t>(count), 1);
  return pattern;
}

}  // namespace tvp
