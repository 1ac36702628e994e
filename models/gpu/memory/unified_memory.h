#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "models/gpu/addresses.h"
#include "models/gpu/memory/l2_cache.h"

namespace tvp::gpu {

struct HostLink {
  double bytes_per_second, latency;
};

// The driver's part in managed buffers: their host copies, faults, prefetching and eviction. A
// page's data moves at its fault, and whoever touches it waits for the batch that the fault is in.
class UnifiedMemory {
 public:
  static constexpr std::uint64_t kPageBytes = 64 * kKiB, kBlockBytes = 2 * kMiB;

  struct Translation {
    std::uint64_t physical;
    Due due = {};
  };

  UnifiedMemory(const UnifiedConfig& config, const HostLink& link, const Clock& clock, L2Cache& l2,
                DramPort& dram);

  // Forgets all buffers. From now on it may use the DRAM from `first_free` to `end`.
  void begin_job(std::uint64_t first_free, std::uint64_t end);
  void add(const DeviceBuffer& buffer);
  // Moves the buffers that go before a launch, and returns when they are there.
  Cycles begin_launch(KernelCounters& counters, Cycles now);
  Translation translate(std::uint64_t address, Cycles now);
  // It changes whenever physical addresses have changed their meaning.
  std::uint64_t evictions() const { return evictions_; }
  void read(std::uint64_t slot, std::span<std::byte> out);

 private:
  using Pages = std::uint32_t;

  struct Managed {
    const DeviceBuffer* buffer;
    SparseStorage host{SparseStorage::kLargestPageBits};
    bool has_moved = false;
  };

  struct Block {
    std::uint64_t address, frame;
    Pages resident = 0;
    std::array<Due, kBlockBytes / kPageBytes> due = {};
  };

  struct Copies {
    std::uint64_t count = 0, bytes = 0;
  };

  struct Batch {
    Cycles opened;
    std::uint64_t faults = 0;
    Copies copies = {};
    std::shared_ptr<Pending> done = std::make_shared<Pending>();
  };

  Block& block_at(std::uint64_t address, Copies& copies);
  Pages pages_in(const Block& block) const;
  Pages prefetch_around(const Block& block, int page) const;
  void copy(const Block& block, Pages pages, bool to_device, Copies& copies);
  void evict_oldest(Copies& copies);
  Cycles cycles_for(const Copies& copies) const;
  Cycles closing_of(const Batch& batch) const;
  void serve_batches(Cycles now);

  const UnifiedConfig& config_;
  HostLink link_;
  const Clock& clock_;
  L2Cache& l2_;
  DramPort& dram_;
  Alarm alarm_;
  std::map<std::uint64_t, Managed> buffers_;  // by slot
  std::list<Block> blocks_;                   // the least recently used first
  std::unordered_map<std::uint64_t, std::list<Block>::iterator> by_address_;
  std::uint64_t next_frame_ = 0, end_ = 0;
  std::deque<Batch> batches_;
  Cycles driver_free_ = 0;
  std::uint64_t evictions_ = 0;
  KernelCounters* counters_ = nullptr;
};

}  // namespace tvp::gpu
