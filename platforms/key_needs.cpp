#include "platforms/key_needs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "platforms/block_keys.h"
#include "platforms/block_registry.h"
#include "platforms/own_memories.h"
#include "platforms/platform_blocks.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::uint64_t kGpuLineBytes = 128;

bool is_among(std::string_view key, std::string_view patterns) {
  return std::ranges::any_of(words_of(patterns, " "), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : key == pattern;
  });
}

// The keys that a command can read at all.
struct Scope {
  std::string_view command;
  std::string_view reads;
  std::string_view except;
  std::string_view reason;
};

Scope scope_of(PlatformUse use, bool is_gpu) {
  using enum PlatformUse;
  switch (use) {
    case kRun:
      return {"run", "*", is_gpu ? "" : "host.* device_cores pod.switch_time",
              "host.* is for the library and 'pci', device_cores for 'validate' and "
              "pod.switch_time for 'pod'"};
    case kValidate:
      return {"validate", "*",
              "energy.* area.* hbm.energy.* pod.switch_time host.* mxu.model mxu.numerics.* "
              "dma.model vpu.model ecc.model ici.router",
              "it compares the times of kernels, copies and collectives on the model of the chip"};
    case kCampaign:
      return {"campaign", "*", "energy.* area.* hbm.energy.* ici.* pod.* host.* device_cores",
              "it counts the wrong results of one chip"};
    case kMemory:
      return {"memory", "hbm.*",
              "hbm.block hbm.queue hbm.latency hbm.efficiency hbm.write_rate hbm.scrub_rate "
              "hbm.spare_pages",
              "it plays requests straight into the DRAM's controllers, with no chip around them"};
    case kNetwork:
      return {"network", "ici.*", "ici.port_latency ici.ack_latency",
              "it plays traffic straight into the routers, with no chips behind them"};
    case kPod:
      return {"pod", "pod.* ici.ports ici.topology", "pod.ring pod.joined",
              "it places whole cubes on optical switches, and simulates no chips"};
    case kPci:
      return {"pci", "*",
              "energy.* area.* hbm.energy.* ici.* pod.* device_cores compiler.* mxu.model "
              "dma.model vpu.model ecc.model",
              "it gives a guest the model of one chip, and counts its cycles"};
    case kMma:
      return {"mma", "gpu.capability gpu.tensor.macs gpu.tensor.block gpu.tensor.aligned_bits", "",
              "it computes values, by gpu.tensor.block and gpu.tensor.aligned_bits"};
    case kAny:
    case kListing: break;
  }
  return {"", "*", "", ""};
}

}  // namespace

KeyNeeds::KeyNeeds(const Platform& platform, PlatformUse use) : platform_(platform), use_(use) {
  Platform copy = platform;
  for (const Key& key : keys_of(copy)) texts_.emplace(key.name, key.text());
  add_needs_of_the_use();
  add_hbm_needs();
  if (platform.is_gpu) {
    add_gpu_needs();
  } else {
    add_core_needs();
    add_network_needs();
  }
}

// A block's own key has an effect where the key that chooses the block has one.
std::string KeyNeeds::obstacle_to_block_key(std::string_view key) const {
  const RegisteredBlock& block = *find_block(block_of_key(key));
  const std::string_view chooser = key_for(block.type.kind);
  if (is_key_of_absent_block(key, platform_))
    return fmt::format(
        "{} has no effect, since the platform does not use that block; leave it "
        "out, or add --set {}={}",
        key, chooser, block.type.name);
  const std::string obstacle = obstacle_to(chooser);
  return obstacle.empty() ? "" : fmt::format("{} has no effect, since {}", key, obstacle);
}

std::string KeyNeeds::obstacle_to(std::string_view key) const {
  if (!block_of_key(key).empty()) return obstacle_to_block_key(key);
  if (platform_.chip.hbm_block.block != nullptr && !obstacle_of_own_hbm(key).empty())
    return obstacle_of_own_hbm(key);
  const Scope scope = scope_of(use_, platform_.is_gpu);
  if (!is_among(key, scope.reads) || is_among(key, scope.except))
    return fmt::format("{} has no effect on '{}': {}", key, scope.command, scope.reason);
  for (const Need& need : needs_) {
    if (!need.is_met && is_among(key, need.keys)) return fmt::format("{} {}", key, need.otherwise);
  }
  return "";
}

void KeyNeeds::need(std::string_view keys, bool is_met, std::string_view deciders,
                    std::string_view way_out) {
  std::string values;
  for (const std::string_view decider : words_of(deciders, " "))
    values += fmt::format("{}{}={}", values.empty() ? "" : " and ", decider,
                          texts_.at(std::string(decider)));
  needs_.push_back(
      {keys, is_met, fmt::format("has no effect with {}; leave it out, or {}", values, way_out)});
}

void KeyNeeds::limit(std::string_view keys, bool is_met, std::string_view demand) {
  needs_.push_back({keys, is_met, fmt::format("must be {}", demand)});
}

bool KeyNeeds::is_overridden(const std::string& key) const {
  const auto found = platform_.provenance.find(key);
  return found != platform_.provenance.end() && found->second.is_override;
}

// Values that a command would replace with its own.
void KeyNeeds::add_needs_of_the_use() {
  const ChipConfig& chip = platform_.chip;
  if (use_ == PlatformUse::kMemory)
    limit("hbm.model", chip.hbm.model.name == "detailed",
          "detailed, since 'memory' plays every DRAM command; 'run' takes either model");
  if (use_ != PlatformUse::kCampaign) return;
  for (const auto& [key, ecc] :
       {std::pair("hbm.ecc", chip.hbm.ecc), std::pair("cmem.ecc", chip.cmem.ecc),
        std::pair("vmem.ecc", chip.vmem.ecc), std::pair("smem.ecc", chip.smem.ecc)})
    limit(key, ecc != Ecc::kNone, "a code, since a campaign runs each trial with it and with none");
}

void KeyNeeds::add_core_needs() {
  const ChipConfig& chip = platform_.chip;
  need("cmem.read_width cmem.write_width cmem.ports cmem.ecc energy.cmem_byte", chip.cmem.size > 0,
       "cmem.size", "set cmem.size above 0");
  need("sync_latency dma.core_link_* cmem.ports", chip.cores > 1, "cores", "add --set cores=2");
  need("sparsecore.tile* sparsecore.lanes sparsecore.sort_rate area.sparsecore_tile",
       chip.sparsecore.count > 0, "sparsecore.count", "set sparsecore.count above 0");
  need("energy.voltage_slope", chip.clock != platform_.energy.nominal_clock,
       "clock energy.nominal_clock", "set another clock");
  need("area.int8_share", chip.mxu.int8_rows_per_cycle > chip.mxu.bf16_rows_per_cycle,
       "mxu.rows_per_cycle.int8 mxu.rows_per_cycle.bf16",
       "set mxu.rows_per_cycle.int8 above bf16's");
  need("area.fp8_share", chip.mxu.fp8_rows_per_cycle > chip.mxu.bf16_rows_per_cycle,
       "mxu.rows_per_cycle.fp8 mxu.rows_per_cycle.bf16", "set mxu.rows_per_cycle.fp8 above bf16's");
  const bool has_secded = chip.hbm.ecc == Ecc::kSecded || chip.vmem.ecc == Ecc::kSecded ||
                          chip.smem.ecc == Ecc::kSecded ||
                          (chip.cmem.size > 0 && chip.cmem.ecc == Ecc::kSecded);
  need("ecc.model", has_secded, "hbm.ecc cmem.ecc vmem.ecc smem.ecc", "set one of them to secded");
  need("dma.collective_depth", chip.dma.count >= 4, "dma.count", "add --set dma.count=4");
  need("compiler.stream_rows", chip.mxu.dataflow == Dataflow::kWeightStationary, "mxu.dataflow",
       "add --set mxu.dataflow=ws");

  // `validate` may give a program fewer cores than the chip has.
  const bool may_use_fewer =
      (use_ == PlatformUse::kValidate || use_ == PlatformUse::kAny) && platform_.device_cores > 0;
  const std::uint64_t cores =
      may_use_fewer ? std::min(platform_.device_cores, chip.cores) : chip.cores;
  need("compiler.preload", cores <= platform_.compiler.preload_cores,
       "cores compiler.preload_cores", fmt::format("add --set compiler.preload_cores={}", cores));
  need("compiler.preload_cores", platform_.compiler.preloads, "compiler.preload",
       "add --set compiler.preload=true");
  need("compiler.preload_cores", chip.cores > 1, "cores", "add --set cores=2");

  limit("device_cores", platform_.device_cores <= chip.cores,
        fmt::format("at most cores, which is {}", chip.cores));
  const Cycles fixed_cycles = chip.dma.latency + chip.dma.core_latency;
  limit("dma.posted_cycles", chip.dma.posted_cycles <= fixed_cycles,
        fmt::format("at most dma.latency + dma.core_latency, which is {}", fixed_cycles));
}

void KeyNeeds::add_network_needs() {
  const IciConfig& ici = platform_.ici;
  const PodConfig& pod = platform_.pod;
  constexpr std::string_view kOfLinks =
      "ici.model ici.routing ici.arbitration ici.lanes ici.host_ports ici.link_bandwidth "
      "ici.efficiency ici.hop_latency ici.port_latency ici.ack_latency ici.flit ici.packet_flits "
      "ici.vcs ici.vc_flits ici.speedup ici.priority_size ici.error_rate ici.awg.* "
      "ici.router energy.link_byte pod.* compiler.ring_handshakes";
  need("energy.link_power area.ici_port area.ici_rate", ici.ports > 0, "ici.ports",
       "set ici.ports above 0");
  for (const std::string_view keys : {kOfLinks, std::string_view("ici.topology")})
    need(keys, ici.ports >= 2, "ici.ports", "set ici.ports to 2 or more");
  need(kOfLinks, !ici.is_boardfly, "ici.topology", "add --set ici.topology=torus");

  const bool has_gratings = ici.awg_ports > 0;
  need("ici.awg.tuning", has_gratings, "ici.awg.ports", "set ici.awg.ports above 0");
  need(
      "ici.model ici.routing ici.arbitration ici.lanes ici.host_ports ici.speedup "
      "ici.priority_size ici.error_rate",
      !has_gratings, "ici.awg.ports", "add --set ici.awg.ports=0");
  need(
      "ici.model ici.routing ici.arbitration ici.host_ports ici.vcs ici.vc_flits ici.speedup "
      "ici.priority_size",
      platform_.ici_router == "tlm", "ici.router", "add --set ici.router=tlm");
  need("ici.arbitration ici.vcs ici.vc_flits ici.speedup ici.priority_size",
       has_gratings || ici.model.name != "flow", "ici.model", "add --set ici.model=packet");
  need("ici.speedup", ici.vcs > 1 || ici.priority_size > 0, "ici.vcs", "set ici.vcs above 1");
  const Cycles fewest_clocks = has_gratings ? 1 : IciConfig::kRouterClocks + 1;
  limit("ici.hop_latency", ici.hop_latency == 0 || ici.clocks_in(ici.hop_latency) >= fewest_clocks,
        fmt::format("0, for the least, or at least the {:.4g}ns in which a lane carries {} of "
                    "ici.flit; a smaller flit allows less",
                    1e9 * static_cast<double>(fewest_clocks) / ici.clock_hertz(), fewest_clocks));

  need("pod.joined", pod.ring > 0, "pod.ring", "set pod.ring above 0");
  need("pod.switch_* pod.one_to_many", pod.cube > 0, "pod.cube", "set pod.cube above 0");
  // Each cube takes two ports of a switch.
  need("pod.one_to_many", pod.cube > 0 && std::cmp_greater(2 * pod.cubes(), pod.switch_ports),
       "pod.chips pod.switch_ports", "set pod.switch_ports below twice the number of cubes");
}

void KeyNeeds::add_hbm_needs() {
  const HbmConfig& hbm = platform_.chip.hbm;
  const ControllerConfig& controller = hbm.controller;
  const bool is_detailed = hbm.model.uses("detailed");
  // A user's block may read any key.
  const bool is_users = !hbm.model.block->origin.is_built_in;
  const auto need_detailed = [&](std::string_view keys, bool is_excused = false) {
    need(keys, is_detailed || is_users || is_excused, "hbm.model", "add --set hbm.model=detailed");
  };
  need_detailed(
      "hbm.controller.scheduler hbm.controller.page_policy hbm.controller.read_queue "
      "hbm.controller.bank_queue hbm.controller.row_hit_cap "
      "hbm.controller.check_cache hbm.energy.* hbm.timing.trcd* "
      "hbm.timing.twr hbm.timing.trtp hbm.timing.tccd_r "
      "hbm.timing.tppd hbm.timing.trrefd");
  // These bound a timing that the fast model does read, and so may have to move with it.
  need_detailed("hbm.timing.tras hbm.timing.trp", is_overridden("hbm.timing.trc"));
  need_detailed("hbm.timing.twtr_l", is_overridden("hbm.timing.twtr_s"));
  need_detailed("hbm.timing.rl",
                is_overridden("hbm.timing.trtw") || is_overridden("hbm.timing.wl"));
  need_detailed("hbm.timing.trrd_l", is_overridden("hbm.timing.trrd_s"));
  need_detailed("hbm.timing.tccd_s", is_overridden("hbm.timing.tccd_l"));

  const bool is_per_bank = controller.refresh == RefreshPolicy::kPerBank;
  need("hbm.timing.trfc", !is_per_bank, "hbm.controller.refresh",
       "add --set hbm.controller.refresh=all_bank");
  need("hbm.timing.trfcsb hbm.timing.trrefd", is_per_bank, "hbm.controller.refresh",
       "add --set hbm.controller.refresh=per_bank");
  need("hbm.controller.row_hit_cap", controller.page_policy == PagePolicy::kOpen,
       "hbm.controller.page_policy", "add --set hbm.controller.page_policy=open");
  need("hbm.controller.check_cache", hbm.ecc == Ecc::kInline, "hbm.ecc",
       "add --set hbm.ecc=inline");
  need("hbm.scrub_rate hbm.spare_pages", hbm.ecc != Ecc::kNone || use_ == PlatformUse::kCampaign,
       "hbm.ecc", "add --set hbm.ecc=secded");
  need("hbm.timing.tccd_r", hbm.stack_ids() > 1, "hbm.height", "add --set hbm.height=8");

  // In a lone bank group, the long timings hold between all commands.
  const bool has_groups = hbm.bank_groups * hbm.stack_ids() > 1;
  const auto need_groups = [&](std::string_view key, const std::string& long_timing) {
    need(key, has_groups || !is_detailed || is_overridden(long_timing),
         "hbm.bank_groups hbm.height", "set " + long_timing + " with it");
  };
  need_groups("hbm.timing.tccd_s", "hbm.timing.tccd_l");
  need_groups("hbm.timing.trrd_s", "hbm.timing.trrd_l");
  need_groups("hbm.timing.twtr_s", "hbm.timing.twtr_l");

  const DramTiming& t = hbm.timing;
  const std::string a_burst = fmt::format("at least the {} clocks of a burst", kBurstClocks);
  limit("hbm.timing.tccd_s", t.ccd_s >= kBurstClocks, a_burst);
  limit("hbm.timing.tccd_l", t.ccd_l >= kBurstClocks, a_burst);
  const double idle_read_ns =
      1e9 * static_cast<double>(t.act_clocks + t.rcd_rd + t.rl) / hbm.clock_hertz();
  limit(
      "hbm.latency",
      !is_detailed || hbm.latency == 0 || std::ceil(1e9 * hbm.latency) >= std::floor(idle_read_ns),
      fmt::format("0, for the least, or at least the {}ns that the DRAM takes to open a row and "
                  "read it with hbm.model=detailed",
                  std::floor(idle_read_ns)));
}

void KeyNeeds::add_gpu_needs() {
  const gpu::GpuConfig& gpu = platform_.gpu;
  const auto need_capability = [&](std::string_view keys, std::uint64_t least) {
    need(keys, gpu.capability >= least, "gpu.capability",
         fmt::format("set gpu.capability to {} or more", least));
  };
  constexpr std::string_view kOfProducts =
      "gpu.tensor.clock gpu.tensor.step_macs gpu.tensor.block gpu.tensor.aligned_bits "
      "gpu.tensor.latency.* energy.tensor_mac";
  need(kOfProducts, gpu.tensor.macs > 0, "gpu.tensor.macs", "set gpu.tensor.macs above 0");
  need("area.tensor_mac", gpu.tensor.macs > 0, "gpu.tensor.macs", "set gpu.tensor.macs above 0");
  need_capability(kOfProducts, 70);
  need_capability("gpu.tensor.macs", gpu.tensor.macs > 0 ? 70 : 0);
  need_capability("gpu.tensor.latency.integer", 72);
  need_capability("gpu.lanes.fp16 gpu.latency.fp16", 53);
  need("gpu.latency.fp64 gpu.issue.fp64_blocks", gpu.lanes.fp64 > 0, "gpu.lanes.fp64",
       "set gpu.lanes.fp64 above 0");
  need_capability("gpu.latency.fp64 gpu.issue.fp64_blocks", 13);
  need_capability("gpu.lanes.fp64", gpu.lanes.fp64 > 0 ? 13 : 0);
  need_capability("gpu.shared.atomic_*", 12);
  need_capability("gpu.l2.atomic_interval", 11);
  need("gpu.issue.partitioned gpu.issue.fp64_blocks", gpu.issue.schedulers > 1,
       "gpu.issue.schedulers", "set gpu.issue.schedulers above 1");

  need("gpu.l1.holds_shared gpu.l1.loads gpu.l1.latency", gpu.l1.size > 0, "gpu.l1.size",
       "set gpu.l1.size above 0");
  limit("gpu.coalescing",
        gpu.coalescing != gpu::Coalescing::kLines ||
            (gpu.l1.size > 0 && gpu.l1_loads != gpu::CachedLoads::kLocal),
        "in_order or sectors, unless gpu.l1.size and gpu.l1.loads let the L1 cache global loads");
  need("energy.l2_byte", gpu.l2.size > 0, "gpu.l2.size", "set gpu.l2.size above 0");
  need("gpu.unified.prefetch gpu.unified.fault_latency gpu.unified.batch", gpu.unified.has_faults,
       "gpu.unified.faults", "add --set gpu.unified.faults=true");

  for (const auto& [key, size] :
       {std::pair("gpu.l1.size", gpu.l1.size), std::pair("gpu.l2.size", gpu.l2.size),
        std::pair("gpu.code.l0_size", gpu.instruction_l0)})
    limit(key, size == 0 || size >= kGpuLineBytes,
          fmt::format("0, or at least a line of {} bytes", kGpuLineBytes));
  const std::string a_page = "at least gpu.tlb.page, which is " + texts_.at("gpu.tlb.page");
  limit("gpu.tlb.l1_reach", gpu.tlb.l1_reach >= gpu.tlb.page, a_page);
  limit("gpu.tlb.l2_reach", gpu.tlb.l2_reach >= gpu.tlb.page, a_page);
}

}  // namespace tvp
