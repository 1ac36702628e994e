#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>

namespace tvp {

struct HostUsage {
  double load_seconds, compile_seconds, simulate_seconds;
  std::uint64_t peak_bytes;
};

// With the peak memory as of now.
HostUsage host_usage(double load_seconds, double compile_seconds, double simulate_seconds);
nlohmann::ordered_json host_json(const HostUsage& host);

}  // namespace tvp
