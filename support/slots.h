#pragma once

#include <cstdint>
#include <vector>

namespace tvp {

// Things that come and go, each known by a small number that is used again.
template <class T>
class Slots {
 public:
  std::uint32_t add(const T& item) {
    if (free_.empty()) {
      items_.push_back(item);
      return static_cast<std::uint32_t>(items_.size() - 1);
    }
    const std::uint32_t number = free_.back();
    free_.pop_back();
    items_[number] = item;
    return number;
  }
  void remove(std::uint32_t number) { free_.push_back(number); }

  T& operator[](std::uint32_t number) { return items_[number]; }
  bool empty() const { return free_.size() == items_.size(); }

 private:
  std::vector<T> items_;
  std::vector<std::uint32_t> free_;
};

}  // namespace tvp
