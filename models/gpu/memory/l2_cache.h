#pragma once

#include "models/gpu/kernel_counters.h"
#include "models/gpu/memory/dram_port.h"
#include "models/gpu/memory/sram.h"
#include "models/gpu/memory/tags.h"

namespace tvp::gpu {

// The slices behind the crossbar: sectored, write-back, and with no fetch for a write. A GPU
// without an L2 has one line here, which is forgotten after each request.
class L2Cache {
 public:
  struct Request {
    std::uint64_t line;
    Sectors read;
    LineBytes written;
    Cycles at;
    Cycles atomic_cycles = 0;
  };

  struct Opened {
    std::byte* data;  // the line's, until close()
    Due due;          // back at the SM
    Cycles served;
  };

  L2Cache(const GpuConfig& config, const Clock& clock, DramPort& dram, const EccOptions& ecc);

  void begin_launch(KernelCounters& counters, std::uint32_t layer);
  Opened open(const Request& request);
  void close();

  // For the host and the driver, in no time. The lines in the range are gone afterwards.
  void flush(std::uint64_t address, std::uint64_t bytes);
  Sram& sram() { return sram_; }

 private:
  struct Line {
    Sectors held = 0;   // whose data is here
    Sectors valid = 0;  // which the hardware would have whole
    LineBytes written;
    Due due;
  };

  std::byte* data_of(std::size_t entry) const { return sram_.data() + entry * kLineBytes; }
  void fetch(std::size_t entry, Sectors missing, Cycles start);
  void hold(std::size_t entry, Sectors sectors);
  void evict(std::size_t entry, bool takes_time);

  const GpuConfig& config_;
  const Clock& clock_;
  DramPort& dram_;
  Tags tags_;
  std::vector<Line> lines_;
  Sram sram_;
  std::vector<Ticks> slices_free_;
  Ticks sector_ticks_;
  KernelCounters* counters_ = nullptr;
  std::uint32_t layer_ = 0;
};

}  // namespace tvp::gpu
