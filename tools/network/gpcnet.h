#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/fabric/network.h"

namespace tvp {

// GPCNeT's network load test (Chunduri et al., SC19), with one rank a node: a fifth of the nodes
// run each canary alone, and again while the others congest the network.
struct CanaryResult {
  // In clocks; or for bandwidth, in bytes a clock a rank. The tail is the 99th worst percentile.
  struct Figures {
    double mean = 0, tail = 0;
  };

  const char* name;
  bool is_bandwidth;
  Figures isolated = {}, loaded = {};

  // 1 means no harm.
  Figures impact() const {
    const Figures& above = is_bandwidth ? isolated : loaded;
    const Figures& below = is_bandwidth ? loaded : isolated;
    return {above.mean / below.mean, above.tail / below.tail};
  }
};

struct GpcnetResult {
  std::size_t canary_nodes, congestor_nodes;
  std::array<CanaryResult, 3> canaries;
};

// Ends when the network has drained, or failed. Throws InputError for fewer than ten nodes.
GpcnetResult run_gpcnet(Network& network, std::vector<int> nodes, std::uint64_t seed,
                        const std::function<void(double share)>& on_progress);

}  // namespace tvp
