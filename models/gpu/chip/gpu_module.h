#pragma once

#include "models/gpu/chip/gpu.h"
#include "models/gpu/sm/sm.h"
#include "models/memory/hbm.h"

namespace tvp::gpu {

// The chip, and the front end that hands its SMs their blocks.
class GpuModule : public sc_core::sc_module, public Gpu {
 public:
  GpuModule(const sc_core::sc_module_name& name, const GpuBoard& board, const HbmProbes& probes);

  void start(const GpuJob& job, const GpuRunOptions& options) override;
  GpuResult finish() override;
  void write(std::uint64_t physical, const SharedBytes& bytes) override;
  std::optional<Fault> read(std::uint64_t physical, std::span<std::byte> out) override;
  Cycles now() const override;

 private:
  // gpu.cpp
  void provide_sms(std::uint64_t register_bytes);
  void load_buffers();
  std::map<std::string, UnitCounters> unit_counters() const;
  Sram* sram_at(std::uint64_t address);
  void copy_out(std::uint64_t physical, std::span<std::byte> out);
  SharedBytes contents_of(const DeviceBuffer& buffer);

  // block_dispatch.cpp
  void stop(Fault fault);
  void begin_launch(Cycles now);
  void end_launch(Cycles now);
  void wake(Cycles cycle);
  void on_alarm(Cycles now);
  void next_launch(Cycles now);
  void run_window(Cycles now);
  Cycles next_event(Cycles now);
  void look_for_deadlock(Cycles now);

  const GpuBoard board_;
  const GpuJob* job_ = nullptr;
  const GpuRunOptions* options_ = nullptr;
  GpuResult result_;
  Counters dram_counters_;
  EccLog log_;
  Clock clock_;
  Hbm hbm_;
  DramPort dram_;
  L2Cache l2_;
  UnifiedMemory unified_;
  ChipContext chip_;
  Alarm alarm_;
  std::deque<Sm> sms_;
  std::optional<RunningLaunch> running_;
  Cycles earliest_ = 0, planned_ = kNever, next_look_ = 0;
  std::size_t first_sm_ = 0;
  Cycles origin_ = 0, last_cycle_ = kNever;  // of the job
  std::uint64_t register_bytes_ = 0;
  std::map<std::string, UnitCounters> units_at_start_;
};

}  // namespace tvp::gpu
