#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace tvp {

// Disjoint address windows, each leading to one port.
class AddressDecoder {
 public:
  struct Window {
    std::uint64_t base;
    std::uint64_t size;
    int port;
  };

  // The window's port is the number of windows added before it.
  void add(std::uint64_t base, std::uint64_t size) {
    const auto next = std::ranges::upper_bound(windows_, base, {}, &Window::base);
    if (find(base) != nullptr || (next != windows_.end() && next->base - base < size)) {
      throw std::logic_error("address windows overlap");
    }
    windows_.insert(next, {base, size, static_cast<int>(windows_.size())});
  }

  const Window* find(std::uint64_t address) const {
    const auto next = std::ranges::upper_bound(windows_, address, {}, &Window::base);
    if (next == windows_.begin()) return nullptr;
    const Window& window = *std::prev(next);
    return address - window.base < window.size ? &window : nullptr;
  }

  const Window& of_port(int port) const {
    return *std::ranges::find(windows_, port, &Window::port);
  }

 private:
  std::vector<Window> windows_;  // by base
};

}  // namespace tvp
