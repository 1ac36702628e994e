#pragma once

#include <deque>
#include <map>

#include "models/memory/dram/dram_channel.h"
#include "support/slots.h"
#include "tools/memory/request_source.h"

namespace tvp {

struct Replay {
  std::uint64_t requests = 0;
  std::uint64_t reads = 0;
  std::uint64_t bytes_asked = 0;
  // How many reads took each number of clocks, from acceptance to the end of the data.
  std::map<Cycles, std::uint64_t> read_latencies;
  DramStats dram;
};

// Offers requests to the controllers in order, as many a clock as they accept. One that is refused
// holds up the rest. A channel runs only when it is asked something.
class Player {
 public:
  explicit Player(const HbmConfig& config);

  void offer(const MemoryRequest& request);
  // Runs until the last read has returned and the last write has been issued.
  Replay finish();

 private:
  struct Pending {
    bool write;
    Cycles accepted = kNever;
    Cycles end = 0;
    std::uint64_t bursts_left = 1;  // one more while it is being offered
  };

  void on_served(const DramController::Served& served);
  void count_down(std::uint32_t number);
  // Returns when all that was offered has ended.
  Cycles drain();

  const HbmConfig& config_;
  DramAddressMap map_;
  Replay replay_;
  std::deque<DramChannel> channels_;
  Slots<Pending> pending_;
  Cycles now_ = 0;
  Cycles end_ = 0;
};

}  // namespace tvp
