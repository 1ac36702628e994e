#pragma once

#include <functional>

#include "models/tpu/chip_config.h"
#include "models/tpu/command/engine.h"
#include "models/tpu/vpu/streamed_sum.h"

namespace tvp {

// Copies a strided, padded or gathered tile between any two memories: one read transaction, and
// one write that has been streaming since the read began. Several are in flight at once.
class DmaEngine : public Engine {
 public:
  using Vpu = std::function<void(StreamedSum&, std::uint32_t layer, Cycles now)>;

  DmaEngine(const DmaConfig& config, std::uint64_t core, std::uint64_t cores, Vpu vpu,
            std::span<Cycles> core_links)
      : config_(config),
        core_(core),
        cores_(cores),
        vpu_(std::move(vpu)),
        core_links_(core_links) {}

  isa::CommandKind kind() const override { return isa::CommandKind::kDma; }
  Cycles ready_at(std::size_t jobs_running) const override {
    return jobs_running < config_.in_flight ? 0 : kNever;
  }
  void start(Job& job) override;
  bool execute(Job& job, Cycles now) override;

 private:
  Cycles latency_of(const isa::DmaCommand& command) const;
  void read_source(Job& job, std::vector<std::int64_t> offsets) const;

  void read_addends(Job& job) const;
  void cross_to_other_core(Job& job, std::uint64_t bytes) const;
  std::shared_ptr<TileData> add_up(Job& job, std::int64_t elements, Cycles now) const;

  DmaConfig config_;
  std::uint64_t core_;
  std::uint64_t cores_;
  Vpu vpu_;
  std::span<Cycles> core_links_;
};

}  // namespace tvp
