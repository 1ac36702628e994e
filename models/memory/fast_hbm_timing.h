#pragma once

#include <vector>

#include "models/memory/hbm_timing.h"

namespace tvp {

class Archive;

// The `fast` HBM model. Each pseudo-channel serves its share of an access in order of arrival, and
// is held for the longest of what that share needs: the path, the data bus, or the activates.
// The data bus also needs time to turn between reads and writes.
class FastHbmTiming : public HbmTiming {
 public:
  FastHbmTiming(const HbmConfig& config, std::uint64_t clock_hertz, Counters& counters,
                const HbmProbes& probes = {});

  void begin(Cycles now) override;
  Cycles drain_cycles() const override;

  std::string model() const override { return "fast"; }
  void checkpoint(Archive& archive) override;

 private:
  struct Share {
    double bursts = 0;
    double ecc_bursts = 0;
    double activates = 0;
  };

  // What a share does to its pseudo-channel.
  struct Load {
    double held_clocks;
    double turn_clocks;  // that it is held for longer, if the access before went the other way
    double tail_cycles;
    double last_activates;  // within a bank refresh of the end
  };

  Cycles serve(bool write, std::uint64_t address, const AccessPattern& pattern,
               Cycles now) override;
  void count_exactly(bool write, std::uint64_t address, const AccessPattern& pattern);
  Share even_share(bool write, std::uint64_t address, const AccessPattern& pattern) const;
  Load load_of(const Share& share, bool write) const;
  double clocks_to_turn(const Share& share, double row_bursts, bool write) const;
  double wait_for_refreshing_bank(double activates) const;

  // In memory clocks.
  double burst_clocks_;
  double activate_clocks_;
  double lone_row_clocks_;  // that tCCD_L adds to a burst
  double row_bursts_;
  double refresh_wait_clocks_;   // of one row for its bank, on average
  double batch_share_;           // of one burst in a full write buffer
  double refresh_cycles_ = 0;    // that the latest access waits for a bank at its end
  std::vector<Share> shares_;    // of the access being booked
  std::vector<double> free_at_;  // in cycles from `origin_`
  std::vector<std::uint8_t> last_wrote_;
  Cycles origin_ = 0;  // the start of the run, so that each run rounds its times alike
  // The low bits of each open row's number. By bank and then pseudo-channel, because a stream
  // visits one bank of every pseudo-channel in turn, and so stays in the host's cache.
  std::vector<std::uint32_t> open_rows_;
};

}  // namespace tvp
