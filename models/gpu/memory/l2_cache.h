#pragma once

#include "models/gpu/memory/dram_port.h"
#include "models/gpu/memory/sram.h"
#include "models/gpu/memory/tags.h"
#include "models/gpu/ptx/kernel_counters.h"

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
    bool is_watched = false;  // the watchdog will ask whether the write changes memory
  };

  struct Opened {
    std::byte* data;  // the line's, until close()
    Sectors whole;    // of the other sectors, `data` has only the bytes that were written
    Due due;          // back at the SM
    Cycles served;
  };

  L2Cache(const GpuConfig& config, const Clock& clock, DramPort& dram, const EccOptions& ecc);

  void begin_launch(KernelCounters& counters, std::uint32_t layer);
  Opened open(const Request& request);
  void close();

  // Writes the dirty lines of a range back to DRAM, and forgets all its lines.
  void evict_range(std::uint64_t address, std::uint64_t bytes);
  // The same for the host between launches, in no time.
  void flush(std::uint64_t address, std::uint64_t bytes);
  Sram& sram() { return sram_; }

 private:
  struct Line {
    Sectors valid = 0;  // whose bytes are all here
    LineBytes written;
    Due due;
  };

  std::byte* data_of(std::size_t entry) const { return sram_.data() + entry * kLineBytes; }
  void fetch(std::size_t entry, Sectors missing, Cycles start);
  void show_old_bytes(std::size_t entry, Sectors sectors);
  void evict(std::size_t entry, bool takes_time);
  void evict_lines(std::uint64_t address, std::uint64_t bytes, bool takes_time);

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
