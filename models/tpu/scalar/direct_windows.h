#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "support/arithmetic.h"

namespace tvp {

// The ranges that a hart holds by DMI, one for each of its recent pages. This only saves host time.
// It starts small and grows with use, as a pod has thousands.
class DirectWindows {
 public:
  struct Window {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::byte* data = nullptr;
    Cycles latency = 0;

    bool holds(std::uint64_t address, std::uint64_t bytes) const {
      return fits(address - start, bytes, size);
    }
    std::byte* at(std::uint64_t address) const { return data + (address - start); }
    // Keeps the part in [first, last], which it must overlap.
    void clip(std::uint64_t first, std::uint64_t last) {
      last = std::min(last, start + size - 1);
      first = std::max(first, start);
      *this = {first, last - first + 1, at(first), latency};
    }
  };

  // The only one that may hold the address.
  const Window& near(std::uint64_t address) const { return windows_[slot_of(address)]; }

  void add(std::uint64_t address, Window window) {
    if (++additions_ > 4 * windows_.size() && windows_.size() < kMostWindows) {
      windows_.assign(4 * windows_.size(), {});
      mask_ = windows_.size() - 1;
    }
    window.clip(address & ~(kPageBytes - 1), address | (kPageBytes - 1));
    windows_[slot_of(address)] = window;
  }

  void drop(std::uint64_t first, std::uint64_t last) {
    if (first / kPageBytes == last / kPageBytes) {
      windows_[slot_of(first)] = {};
    } else {
      std::ranges::fill(windows_, Window{});
    }
  }

 private:
  static constexpr std::uint64_t kPageBytes = 4096;
  static constexpr std::size_t kMostWindows = 4096;

  std::size_t slot_of(std::uint64_t address) const { return address / kPageBytes & mask_; }

  std::vector<Window> windows_{4};
  std::size_t mask_ = 3;
  std::uint64_t additions_ = 0;
};

}  // namespace tvp
