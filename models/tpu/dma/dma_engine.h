#pragma once

#include "models/tpu/chip_config.h"
#include "models/tpu/command/engine.h"

namespace tvp {

class DmaBackend;

// Copies a strided, padded or gathered tile between any two memories, with one read and one write
// that streams behind it. A write to another chip is sent whole, as is a scatter's. Several are in
// flight at once.
class DmaEngine : public Engine {
 public:
  DmaEngine(const DmaConfig& config, std::uint64_t core, std::uint64_t cores,
            std::span<Cycles> core_links, DmaBackend* backend)
      : config_(config), core_(core), cores_(cores), core_links_(core_links), backend_(backend) {}

  isa::CommandKind kind() const override { return isa::CommandKind::kDma; }
  Cycles ready_at(std::size_t jobs_running) const override {
    return jobs_running < config_.in_flight ? 0 : kNever;
  }
  void start(Job& job) override;
  bool execute(Job& job, Cycles now) override;
  void take_sum(Job& job, Cycles now) override;
  void checkpoint(Archive& /*archive*/) override {}

 private:
  Cycles latency_of(const isa::DmaCommand& command) const;
  // To work out an address for each index of a gather or a scatter.
  Cycles index_cycles(const isa::DmaCommand& command) const;
  void read_source(Job& job, std::vector<std::int64_t> offsets) const;
  void read_addends(Job& job) const;
  // execute() for a scattering DMA.
  bool scatter(Job& job, Cycles now) const;
  // Replaces the data of the job's write by what the backend makes of its read. Returns when that
  // has ended, after the engine's earlier tiles.
  Cycles move_in_backend(Job& job);
  // The link that leads to an address in another core, or null.
  Cycles* link_to(std::uint64_t address) const;
  void reserve_core_links(Job& job, std::uint64_t bytes) const;
  // When the last byte of the write leaves, if the engine has all the data at `data_at`.
  Cycles end_of_write(const Job& job, Cycles data_at) const;

  DmaConfig config_;
  std::uint64_t core_;
  std::uint64_t cores_;
  std::span<Cycles> core_links_;
  DmaBackend* backend_;  // null for the model alone
  Cycles backend_free_at_ = 0;
};

}  // namespace tvp
