#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/memory/dram/hbm_config.h"

namespace tvp {

inline constexpr std::uint64_t kLargestRequest = 64 * kKiB;
inline constexpr Cycles kLatestClock = 1'000'000'000'000'000;

struct MemoryRequest {
  std::uint64_t address;
  std::uint64_t bytes;
  bool write;
  Cycles clock = 0;  // the earliest
  // The clock counts from the end of the request before.
  bool is_relative = false;
};

// Every request lies inside the memory.
class RequestSource {
 public:
  virtual ~RequestSource() = default;
  // Throws InputError.
  virtual std::optional<MemoryRequest> next() = 0;
  virtual double share_done() const = 0;
};

// With `request_bytes` 0, a request without a size is for the burst that holds its address.
std::unique_ptr<RequestSource> open_trace(const std::string& path, const HbmConfig& config,
                                          std::uint64_t request_bytes);
std::unique_ptr<RequestSource> make_pattern(const std::string& name, const HbmConfig& config,
                                            std::uint64_t request_bytes, std::uint64_t requests,
                                            std::uint64_t seed);

}  // namespace tvp
