#pragma once

#include "models/tpu/chip_config.h"
#include "models/tpu/command/engine.h"

namespace tvp {

// Runs a short fused program over a tile in VMEM.
class VpuEngine : public Engine {
 public:
  explicit VpuEngine(const VpuConfig& config) : config_(config) {}

  isa::CommandKind kind() const override { return isa::CommandKind::kVector; }
  Cycles ready_at(std::size_t /*jobs_running*/) const override { return ready_at_; }
  void start(Job& job) override;
  bool execute(Job& job, Cycles now) override;

 private:
  VpuConfig config_;
  Cycles ready_at_ = 0;
};

}  // namespace tvp
