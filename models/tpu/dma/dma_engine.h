#pragma once

#include "models/tpu/chip_config.h"
#include "models/tpu/command/engine.h"

namespace tvp {

// Copies a strided, padded or gathered tile between any two memories: one read transaction, and
// one write that has been streaming since the read began. Several are in flight at once.
class DmaEngine : public Engine {
 public:
  DmaEngine(const DmaConfig& config, std::uint64_t core) : config_(config), core_(core) {}

  isa::CommandKind kind() const override { return isa::CommandKind::kDma; }
  Cycles ready_at(std::size_t jobs_running) const override {
    return jobs_running < config_.in_flight ? 0 : kNever;
  }
  void start(Job& job) override;
  bool execute(Job& job, Cycles now) override;

 private:
  void read_source(Job& job, std::vector<std::int64_t> offsets) const;

  DmaConfig config_;
  std::uint64_t core_;
};

}  // namespace tvp
