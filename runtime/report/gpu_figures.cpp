#include "models/gpu/chip/gpu.h"
#include "runtime/report/gpu_report.h"

namespace tvp {
namespace {

using gpu::KernelCounters;

// A launch that keeps nothing this busy is bound by latency.
constexpr double kBusyEnoughToBind = 0.5;

template <class Part, class Whole>
double share_of(Part part, Whole whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

void add_launch(KernelCounters& sum, const KernelCounters& more) {
  using K = KernelCounters;
  for (const auto count :
       {&K::warp_instructions, &K::thread_instructions, &K::machine_instructions,
        &K::lane_operations, &K::lane_macs, &K::tensor_macs, &K::branches, &K::divergent_branches,
        &K::warp_cycles, &K::shared_accesses, &K::bank_conflicts, &K::shared_bytes,
        &K::global_accesses, &K::sectors, &K::page_faults, &K::migrated_bytes, &K::evicted_bytes})
    sum.*count += more.*count;
  for (const auto cache : {&K::l1, &K::l2, &K::constant, &K::instruction, &K::tlb})
    sum.*cache = {(sum.*cache).hits + (more.*cache).hits,
                  (sum.*cache).misses + (more.*cache).misses};
  sum.stalls += more.stalls;
  sum.pipe_ticks += more.pipe_ticks;
  sum.end = more.end;
}

Json counters_json(const KernelCounters& counters, const gpu::GpuConfig& config) {
  const std::uint64_t sm_cycles = (counters.end - counters.begin) * config.sms;
  Json stalls, pipes, hit_rates;
  for (std::size_t i = 0; i < gpu::kStallNames.size(); ++i)
    stalls[gpu::kStallNames[i]] =
        share_of(counters.stalls.counts.at(i), sm_cycles * config.issue.schedulers);
  for (std::size_t i = 0; i < gpu::kPipeNames.size(); ++i) {
    const std::uint64_t parts =
        is_shared(static_cast<gpu::Pipe>(i), config) ? 1 : config.issue.schedulers;
    pipes[gpu::kPipeNames[i]] =
        share_of(counters.pipe_ticks.counts.at(i) / gpu::kTicksPerCycle, sm_cycles * parts);
  }
  for (const auto& [name, count] :
       {std::pair("l1", counters.l1), std::pair("l2", counters.l2),
        std::pair("constant", counters.constant), std::pair("instruction", counters.instruction),
        std::pair("tlb", counters.tlb)})
    hit_rates[name] = count.hits + count.misses == 0
                          ? Json()
                          : Json(share_of(count.hits, count.hits + count.misses));
  return {{"warp_instructions", counters.warp_instructions},
          {"thread_instructions", counters.thread_instructions},
          {"machine_instructions", counters.machine_instructions},
          {"active_lanes",
           share_of(counters.thread_instructions, counters.warp_instructions * gpu::kWarpSize)},
          {"branches", counters.branches},
          {"divergent_branches", counters.divergent_branches},
          {"achieved_occupancy", share_of(counters.warp_cycles, sm_cycles * config.limits.warps)},
          {"stalls", stalls},
          {"pipes", pipes},
          {"shared_accesses", counters.shared_accesses},
          {"bank_conflicts", counters.bank_conflicts},
          {"global_accesses", counters.global_accesses},
          {"sectors", counters.sectors},
          {"hit_rates", hit_rates},
          {"page_faults", counters.page_faults},
          {"migrated_bytes", counters.migrated_bytes},
          {"evicted_bytes", counters.evicted_bytes}};
}

std::string gpu_bound_of(const Json& figures, double dram_share, double link_share) {
  std::pair<double, std::string> most = {kBusyEnoughToBind, "latency"};
  Json shares = figures["pipes"];
  shares.update(
      {{"issue", figures["stalls"]["issuing"]}, {"hbm", dram_share}, {"host", link_share}});
  for (const auto& [name, share] : shares.items())
    most = std::max(most, {share.get<double>(), name});
  return most.second;
}

}  // namespace

LayerReport gpu_layer(const Result& result, std::size_t number) {
  const Platform& platform = *result.platform;
  const gpu::GpuConfig& config = platform.gpu;
  const GpuCode& code = result.executable->gpu.value();
  const gpu::Launch& launch = code.job.launches[number];
  const KernelCounters& counters = result.kernels[number];
  LayerCounters totals = result.counters.layers[number];
  const Cycles cycles = counters.end - counters.begin;
  const double seconds = share_of(cycles, platform.chip.clock);
  Json figures = {{"grid", launch.grid},
                  {"block", launch.block},
                  {"registers", launch.registers},
                  {"spilled_registers", launch.kernel->spilled_registers},
                  {"shared_bytes", launch.shared_bytes()},
                  {"local_bytes", launch.kernel->local_bytes},
                  {"blocks_per_sm", launch.occupancy.blocks},
                  {"occupancy", share_of(launch.resident_warps(), config.limits.warps)},
                  {"occupancy_limit", launch.occupancy.limit}};
  figures.update(counters_json(counters, config));
  // Of a `gemm:`, the multiply-adds that pad a tile are no use.
  const bool is_gemm =
      !code.product.empty() && number + 1 == code.job.launches.size() && !result.fault;
  totals.macs = is_gemm ? element_count(code.product) : counters.lane_macs + counters.tensor_macs;
  const double peak = is_gemm ? code.peak_flops
                      : counters.tensor_macs > 0
                          ? platform.peak_flops()
                          : platform.flops_of(static_cast<double>(config.lanes.fp32));
  const double link_seconds =
      share_of(counters.migrated_bytes + counters.evicted_bytes, platform.chip.host.bandwidth);
  totals.mxu_cycles =
      std::llround(figures["pipes"]["tensor"].get<double>() * static_cast<double>(cycles));
  const double link_share =
      std::max(share_of(link_seconds, seconds), figures["stalls"]["page_fault"].get<double>());
  return {.layer = result.executable->program.layers[number],
          .counters = totals,
          .cycles = cycles,
          .utilisation = share_of(2 * totals.macs, peak * seconds),
          .bound = gpu_bound_of(figures, share_of(totals.hbm_cycles, cycles), link_share),
          .gpu = figures};
}

Json gpu_totals(const Result& result) {
  KernelCounters all;
  for (const KernelCounters& kernel : result.kernels) add_launch(all, kernel);
  return counters_json(all, result.platform->gpu);
}

Json gpu_time_json(const LayerReport& layer) {
  Json time = Json::object();
  for (const auto& [name, share] : layer.gpu["stalls"].items()) {
    if (share > 0)
      time[name == "issuing" ? "busy" : name] =
          std::llround(share.get<double>() * static_cast<double>(layer.cycles));
  }
  return time;
}

}  // namespace tvp
