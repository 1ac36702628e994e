#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "support/arithmetic.h"

namespace tvp::gpu {

// Which keys a set-associative array holds. The least recently used makes room.
class Tags {
 public:
  static constexpr std::uint64_t kEmpty = kNever;

  explicit Tags(std::uint64_t entries = 1, std::uint64_t most_ways = 8)
      : sets_(ceil_div(std::max<std::uint64_t>(entries, 1), most_ways)),
        ways_(std::max<std::uint64_t>(entries, 1) / sets_),
        keys_(sets_ * ways_, kEmpty),
        uses_(keys_.size()) {}

  struct Found {
    std::size_t entry;
    bool is_hit;  // or else it is the one to replace
  };

  Found find(std::uint64_t key) {
    const std::size_t first = set_of(key) * ways_;
    std::size_t oldest = first;
    for (std::size_t entry = first; entry < first + ways_; ++entry) {
      if (keys_[entry] != key) continue;
      uses_[entry] = ++clock_;
      return {entry, true};
    }
    for (std::size_t entry = first; entry < first + ways_; ++entry)
      oldest = uses_[entry] < uses_[oldest] ? entry : oldest;
    return {oldest, false};
  }

  // As find(), and the key is there afterwards.
  Found touch(std::uint64_t key) {
    const Found found = find(key);
    if (!found.is_hit) set(found.entry, key);
    return found;
  }

  void set(std::size_t entry, std::uint64_t key) {
    keys_[entry] = key;
    uses_[entry] = key == kEmpty ? 0 : ++clock_;
  }

  void clear() {
    if (std::exchange(clock_, 0) == 0) return;
    std::ranges::fill(keys_, kEmpty);
    std::ranges::fill(uses_, 0);
  }

  std::uint64_t key_of(std::size_t entry) const { return keys_[entry]; }
  std::size_t size() const { return keys_.size(); }

  // Neighbours take neighbouring sets, and the upper bits scatter strides.
  std::size_t set_of(std::uint64_t key) const {
    return sets_ == 1 ? 0 : (key + (key / sets_ * kGoldenRatio >> 40)) % sets_;
  }

 private:
  std::uint64_t sets_, ways_;
  std::vector<std::uint64_t> keys_, uses_;
  std::uint64_t clock_ = 0;
};

}  // namespace tvp::gpu
