#pragma once

#include <map>

#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp {

// Programs lie at the start of HBM, so buffers are taken from its end. It counts in offsets.
class HbmAllocator {
 public:
  explicit HbmAllocator(std::uint64_t size = 0) : taken_{{size / kAlignment * kAlignment, 0}} {}

  // All that lies below the lowest buffer.
  std::uint64_t room_for_programs() const { return taken_.begin()->first; }

  void reserve_start(std::uint64_t bytes) {
    require(bytes <= taken_.begin()->first, "the program needs {} bytes of HBM, and {} are free",
            bytes, taken_.begin()->first);
    start_ = bytes;
  }

  std::uint64_t allocate(std::uint64_t bytes) {
    for (auto above = taken_.rbegin(); above != taken_.rend(); ++above) {
      const auto below = std::next(above);
      const std::uint64_t floor =
          round_up(below == taken_.rend() ? start_ : below->first + below->second, kAlignment);
      if (std::max<std::uint64_t>(bytes, 1) > above->first - floor) continue;
      const std::uint64_t size = round_up(std::max<std::uint64_t>(bytes, 1), kAlignment);
      return taken_.emplace(above->first - size, size).first->first;
    }
    throw InputError("HBM has no room for {} bytes", bytes);
  }

  void release(std::uint64_t offset) {
    const auto found = taken_.find(offset);
    require(found != taken_.end() && found->second > 0, "that address was not allocated");
    taken_.erase(found);
  }

 private:
  static constexpr std::uint64_t kAlignment = 4096;

  std::uint64_t start_ = 0;
  std::map<std::uint64_t, std::uint64_t> taken_;  // sizes, by offset; an empty one marks the end
};

}  // namespace tvp
