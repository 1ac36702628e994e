#include "runtime/report/host_usage.h"

#include <fstream>

#include "support/arithmetic.h"

namespace tvp {
namespace {

// VmHWM is this program's own peak; getrusage's would start from that of the process that ran it.
std::uint64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * kKiB;
}

}  // namespace

HostUsage host_usage(double load_seconds, double compile_seconds, double simulate_seconds) {
  return {load_seconds, compile_seconds, simulate_seconds, peak_resident_bytes()};
}

nlohmann::ordered_json host_json(const HostUsage& host) {
  return {{"load_seconds", host.load_seconds},
          {"compile_seconds", host.compile_seconds},
          {"simulate_seconds", host.simulate_seconds},
          {"peak_bytes", host.peak_bytes}};
}

}  // namespace tvp
