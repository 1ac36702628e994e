#pragma once

#include "models/tpu/chip_config.h"
#include "models/tpu/command/engine.h"
#include "models/tpu/vpu/streamed_sum.h"

namespace tvp {

// Runs a short fused program over a tile in VMEM.
class VpuEngine : public Engine {
 public:
  explicit VpuEngine(const VpuConfig& config) : config_(config) {}

  isa::CommandKind kind() const override { return isa::CommandKind::kVector; }
  Cycles ready_at(std::size_t /*jobs_running*/) const override {
    return std::max(ready_at_, lent_until_);
  }
  void start(Job& job) override;
  bool execute(Job& job, Cycles now) override;
  void abandon(const Job& job) override {
    if (ready_at_ == kNever) ready_at_ = job.start;
  }
  // It takes turns with the commands of the VPU's own queue.
  void add_up(StreamedSum& sum, Cycles now);

 private:
  VpuConfig config_;
  Cycles ready_at_ = 0;
  Cycles lent_until_ = 0;
};

}  // namespace tvp
