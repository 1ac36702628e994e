#include "tools/report/gpu_report.h"

namespace tvp {
namespace {

double scaled(std::uint64_t count, double each, double scale = 1) {
  return static_cast<double>(count) * each * scale;
}

}  // namespace

double total_of(const GpuParts& parts) {
  double total = 0;
  for (const GpuParts& part : parts) total += part.get<double>();
  return total;
}

GpuParts gpu_area_mm2(const Platform& platform) {
  const gpu::GpuConfig& gpu = platform.gpu;
  const AreaTable& table = platform.area;
  const double byte = table.sram_mib / kMiB, all_sms = scaled(gpu.sms, table.logic_scale);
  const std::uint64_t lanes =
      gpu.lanes.fp32 + gpu.lanes.integer + 2 * (gpu.lanes.fp64 + gpu.lanes.special);
  return {{"issue", scaled(gpu.issue.schedulers, table.scalar_core, all_sms)},
          {"lanes",
           scaled(lanes, table.vpu_alu, all_sms) + scaled(4 * gpu.registers.count, byte, all_sms)},
          {"tensor", scaled(gpu.tensor.macs, table.mxu_cell, all_sms)},
          {"l1", scaled(gpu.l1.size + (gpu.l1_holds_shared ? 0 : gpu.shared.sizes.back()), byte,
                        all_sms)},
          {"l2", scaled(gpu.l2.size, byte, table.logic_scale)},
          {"hbm", scaled(platform.chip.hbm.stacks, table.hbm_port)},
          {"other", table.other}};
}

GpuParts gpu_static_watts(const Platform& platform) {
  GpuParts power = gpu_area_mm2(platform);
  for (GpuParts& part : power) part = part.get<double>() * platform.energy.static_per_mm2;
  power["hbm"] =
      power["hbm"].get<double>() + scaled(platform.chip.hbm.stacks, platform.energy.stack_power);
  return power;
}

GpuParts gpu_joules(const gpu::KernelCounters& counters, std::uint64_t dram_bytes,
                    const EnergyTable& table) {
  const double scale = table.logic_scale;
  return {{"issue", scaled(counters.machine_instructions, table.instruction, scale)},
          {"lanes", scaled(counters.lane_operations, table.vector_op, scale)},
          {"tensor", scaled(counters.tensor_macs, table.bf16_mac, scale)},
          {"l1", scaled(counters.shared_bytes + counters.sectors * gpu::kSectorBytes,
                        table.vmem_byte, scale)},
          {"l2", scaled((counters.l2.hits + counters.l2.misses) * gpu::kSectorBytes,
                        table.cmem_byte, scale)},
          {"hbm", scaled(dram_bytes, table.hbm_byte)},
          {"other", 0.0}};
}

}  // namespace tvp
