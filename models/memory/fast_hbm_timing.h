#pragma once

#include <vector>

#include "models/common/counters.h"
#include "models/memory/hbm_config.h"
#include "models/memory/memory_timing.h"

namespace tvp {

// The `fast` HBM model. Each channel serves its share of an access in order of arrival, and is
// held for the longer of that share's bursts and its row activations.
class FastHbmTiming : public MemoryTiming {
 public:
  FastHbmTiming(const HbmConfig& config, std::uint64_t clock_hertz, Counters& counters);

  Cycles book(bool write, std::uint64_t address, const AccessPattern& pattern, Cycles now) override;
  Cycles latency() const override { return latency_; }

 private:
  struct Channel {
    double free_at = 0;
    // Of the access being booked.
    double bursts = 0;
    double activations = 0;
  };

  void count_exactly(std::uint64_t address, const Strided& walk);
  void spread_evenly(const Strided& walk, std::size_t repeats);

  HbmConfig config_;
  Counters& counters_;
  double burst_cycles_;
  double activation_cycles_;
  Cycles latency_;
  std::vector<Channel> channels_;
};

}  // namespace tvp
