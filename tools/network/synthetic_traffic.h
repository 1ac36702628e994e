#pragma once

#include <functional>
#include <string>

#include "models/fabric/network.h"

namespace tvp {

// Open-loop traffic, by BookSim2's method: on each clock, each node makes a packet with some
// probability, and it waits in a queue without limit.
struct SyntheticTraffic {
  std::string pattern;
  double load = 0;      // flits a node a clock
  Cycles measured = 0;  // 0: long enough for 20,000 packets
  std::uint64_t seed = 0;
};

struct TrafficResult {
  Cycles warm_up = 0, measured = 0;
  // Flits a node a clock, in the measured time.
  double offered = 0, accepted = 0;
  // Of the packets that were made in that time.
  std::uint64_t packets = 0;
  double mean_latency = 0, mean_hops = 0;
  Cycles longest_latency = 0;

  bool is_saturated() const { return accepted < 0.95 * offered && packets > 1000; }
};

// Ends when the network has drained, or failed. Throws InputError for a pattern that does not fit.
TrafficResult play_traffic(Network& network, const IciConfig& config, const Topology& topology,
                           const SyntheticTraffic& traffic,
                           const std::function<void(double share)>& on_progress);

}  // namespace tvp
