#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tvp {

// First-fit allocation over time, which is counted in kernels.
class Arena {
 public:
  static constexpr std::uint64_t kAlignment = 1024;

  explicit Arena(std::uint64_t size) : ranges_{{0, size, -1}} {}

  // Takes the lowest place that no kernel from `free_from` on uses, until kernel `until`. Returns
  // its offset, or nullopt if there is none.
  std::optional<std::uint64_t> take(std::uint64_t bytes, int free_from, int until);
  std::uint64_t high_water() const { return high_water_; }

 private:
  struct Range {
    std::uint64_t begin, end;
    int used_until;
  };

  std::vector<Range> ranges_;
  std::uint64_t high_water_ = 0;
};

}  // namespace tvp
