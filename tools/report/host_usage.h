#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>

namespace tvp {

struct HostUsage {
  double load_seconds, compile_seconds, simulate_seconds;
  std::uint64_t peak_bytes;
};

// As of now. The time that was neither compiling nor simulating counts as loading.
HostUsage host_usage(double process_seconds, double compile_seconds, double simulate_seconds);
nlohmann::ordered_json host_json(const HostUsage& host);

}  // namespace tvp
