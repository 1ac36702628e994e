#include "tools/report/gpu_report.h"
#include "tools/report/json.h"
#include "tools/report/memory_report.h"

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

std::string bound_of(const Json& figures, double dram_share, double link_share) {
  std::pair<double, std::string> most = {kBusyEnoughToBind, "latency"};
  Json shares = figures["pipes"];
  shares.update(
      {{"issue", figures["stalls"]["issuing"]}, {"hbm", dram_share}, {"host", link_share}});
  for (const auto& [name, share] : shares.items())
    most = std::max(most, {share.get<double>(), name});
  return most.second;
}

Json launch_json(const Platform& platform, const GpuWorkload& workload,
                 const gpu::GpuResult& result, std::size_t number) {
  const gpu::GpuConfig& config = platform.gpu;
  const gpu::Launch& launch = workload.job.launches[number];
  const KernelCounters& counters = result.launches[number];
  const LayerCounters& dram = result.counters.layers[number];
  const Cycles cycles = counters.end - counters.begin;
  const double seconds = share_of(cycles, platform.chip.clock);
  const std::uint64_t dram_bytes = dram.hbm_read_bytes + dram.hbm_write_bytes;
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
  Json time = Json::object();
  for (const auto& [name, share] : figures["stalls"].items()) {
    if (share > 0)
      time[name == "issuing" ? "busy" : name] =
          std::llround(share.get<double>() * static_cast<double>(cycles));
  }
  // Of a `gemm:`, the multiply-adds that pad a tile are no use.
  const bool is_gemm =
      !workload.product.empty() && number + 1 == workload.job.launches.size() && !result.fault;
  const std::uint64_t macs =
      is_gemm ? element_count(workload.product) : counters.lane_macs + counters.tensor_macs;
  const double peak = is_gemm ? workload.peak_flops
                      : counters.tensor_macs > 0
                          ? platform.peak_flops()
                          : platform.flops_of(static_cast<double>(config.lanes.fp32));
  const double link_seconds =
      share_of(counters.migrated_bytes + counters.evicted_bytes, platform.chip.host.bandwidth);
  return {{"name", launch.kernel->name},
          {"cycles", cycles},
          {"mxu_cycles",
           std::llround(figures["pipes"]["tensor"].get<double>() * static_cast<double>(cycles))},
          {"macs", macs},
          {"utilisation", share_of(2 * macs, peak * seconds)},
          {"hbm_bytes", dram_bytes},
          {"hbm_read_bytes", dram.hbm_read_bytes},
          {"hbm_write_bytes", dram.hbm_write_bytes},
          {"bound", bound_of(figures, share_of(dram.hbm_cycles, cycles),
                             std::max(share_of(link_seconds, seconds),
                                      figures["stalls"]["page_fault"].get<double>()))},
          {"time", time},
          {"energy_joules", total_of(gpu_joules(counters, dram_bytes, platform.energy)) +
                                total_of(gpu_static_watts(platform)) * seconds},
          {"gpu", figures}};
}

}  // namespace

Json gpu_run_json(const Platform& platform, const GpuWorkload& workload,
                  const gpu::GpuResult& result) {
  KernelCounters all;
  std::uint64_t dram_bytes = 0;
  Json layers = Json::array(), units = Json::object();
  for (std::size_t number = 0; number < result.launches.size(); ++number) {
    add_launch(all, result.launches[number]);
    dram_bytes += layers.emplace_back(launch_json(platform, workload, result, number))["hbm_bytes"]
                      .get<std::uint64_t>();
  }
  for (const auto& [name, unit] : result.counters.units)
    units.get_ref<Json::object_t&>().emplace_back(name, Json{{"busy_cycles", unit.busy_cycles}});
  const double seconds = share_of(result.cycles, platform.chip.clock);
  const GpuParts dynamic = gpu_joules(all, dram_bytes, platform.energy);
  GpuParts idle = gpu_static_watts(platform);
  for (GpuParts& part : idle) part = part.get<double>() * seconds;
  Json json = {{"precision", workload.precision.empty() ? Json() : Json(workload.precision)},
               {"cycles", result.cycles},
               {"seconds", seconds},
               {"energy_joules", total_of(dynamic) + total_of(idle)},
               {"energy", {{"dynamic_joules", dynamic}, {"static_joules", idle}}},
               {"area_mm2", total_of(gpu_area_mm2(platform))},
               {"gpu", counters_json(all, platform.gpu)},
               {"layers", layers},
               {"units", units},
               {"ecc", ecc_json(result.ecc, [&](std::uint64_t address) {
                  return describe_gpu_address(address, workload.job);
                })}};
  if (result.dram) json["hbm"] = dram_json(*result.dram, platform.chip.hbm);
  if (result.fault) json["error"] = result.fault->message;
  return json;
}

}  // namespace tvp
