#pragma once

#include "models/gpu/sm/access.h"
#include "models/gpu/sm/chip_context.h"

namespace tvp::gpu {

// An SM's way to all memories: shared memory, the coalescer, the L1 and constant caches, its TLB
// and its port of the crossbar. The caches hold data, are written through, and are not coherent.
class LoadStoreUnit {
 public:
  struct Outcome {
    Due data;
    Due page;  // the warp waits for a page that is on its way
    Stall reason = Stall::kShared;
  };

  LoadStoreUnit(ChipContext& chip, std::uint32_t sm);

  void begin_launch(RunningLaunch& running);
  // Throws LaneFault.
  void perform(Access& access, Space space, Mask lanes, const Warp& warp, Cycles now,
               Outcome& outcome);
  // Returns when its turn comes.
  Cycles occupy(Cycles now, Ticks ticks);
  void invalidate_l1() { l1_.tags.clear(); }
  void invalidate_tlb() { tlb_.clear(); }
  // While that is full, no global access issues.
  void heed_dram_queue() {
    if (chip_.dram.in_progress() >= chip_.dram_queue) close_until(chip_.clock.now() + kWindow);
  }

  PipeState& pipe() { return pipe_; }
  PipeState& global_pipe() { return global_; }
  Sram& shared() { return shared_; }
  Sram& l1() { return l1_.sram; }

 private:
  struct Cache {
    struct Line {
      Sectors valid = 0;
      Due due = {};
    };

    const CacheConfig& config;
    Sram sram;
    Tags tags = Tags();
    std::vector<Line> lines = {};

    void resize(std::uint64_t bytes);
    std::byte* data_of(std::size_t entry) const { return sram.data() + entry * kLineBytes; }
  };

  // The lanes of an access that share a line.
  struct Piece {
    Mask lanes;
    std::uint64_t address, line;  // virtual and physical
    LineBytes bytes;
    Sectors wanted;
    Cycles at;
  };

  void close_until(Cycles cycle) { global_.opens = std::max(global_.opens, cycle); }
  void use_shared(Access& access, Mask lanes, const Warp& warp, Cycles now, Outcome& outcome);
  void use_parameters(Access& access, Mask lanes, Cycles now, Outcome& outcome);
  void use_constants(Access& access, Mask lanes, Cycles now, Outcome& outcome);
  void use_local(Access& access, Mask lanes, const Warp& warp, Cycles now, Outcome& outcome);
  void use_global(Access& access, Mask lanes, Cycles now, Outcome& outcome);
  void use_lines(Access& access, Mask lanes, Cache* cache, Sectors at_least, Cycles now,
                 Outcome& outcome);
  const DeviceBuffer& buffer_of(const Access& access, Mask lanes, std::uint64_t highest) const;
  Due read_through(Cache& cache, Access& access, const Piece& piece);
  Due pass_to_l2(Access& access, const Piece& piece);
  L2Cache::Opened open_in_l2(L2Cache::Request request, std::uint64_t address);

  ChipContext& chip_;
  const GpuConfig& config_;
  const SimdLanes& simd_ = simd_lanes();
  std::uint32_t sm_;
  RunningLaunch* running_ = nullptr;
  PipeState pipe_, global_, outward_, inward_;
  Sram shared_;
  Cache l1_, constants_;
  bool has_l1_ = false;
  Tags tlb_;
  std::uint64_t evictions_seen_ = 0;
};

}  // namespace tvp::gpu
