#include "platforms/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platforms/block_keys.h"
#include "platforms/compiler_profiles.h"
#include "platforms/cost_keys.h"
#include "platforms/gpu_keys.h"
#include "platforms/platform_blocks.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

using enum Unit;
using tensorvp::BlockKind;

Key shaping(Key key) {
  key.shapes_code = true;
  return key;
}

std::vector<Key> compiler_keys(std::string& profile, CompilerProfile& compiler) {
  return {
      choice("compiler.profile", profile, "the set of habits that the keys below start from",
             profile_names()),
      {"compiler.tile_memory", &compiler.tile_memory,
       "VMEM that a kernel's tiles may take; 0 for all that is free", kBytes, 0, 0x1p30},
      {"compiler.stream_rows", &compiler.stream_rows,
       "most rows that stream past one load of weights; 0 for any", kNone, 0, 1e9},
      {"compiler.preload", &compiler.preloads,
       "whether the largest matrix operand that fits on the chip is fetched first, whole"},
      {"compiler.preload_cores", &compiler.preload_cores, "the most cores with which that is done",
       kNone, 1, 64},
      {"compiler.keep_on_chip", &compiler.keeps_on_chip,
       "whether values between kernels stay in VMEM or CMEM when they fit"},
      {"compiler.reduction_passes", &compiler.has_reduction_passes,
       "whether each reduction takes a pass over memory of its own"},
      {"compiler.softmax_rows", &compiler.fuses_softmax_rows,
       "whether attention's softmax runs on its product's tiles, in spite of that"},
      {"compiler.wide_softmax", &compiler.widens_softmax,
       "whether that softmax's result is stored in fp32"},
      {"compiler.tiled_attention", &compiler.tiles_attention,
       "whether language models and attention operators keep their scores in VMEM"},
      {"compiler.find_attention", &compiler.finds_attention,
       "whether attention that is spelt as other operators does so too"},
      {"compiler.attention_block", &compiler.attention_block,
       "queries and keys of one head in each step of that; 0 for overlapped steps of any heads",
       kNone, 0, 65536},
      {"compiler.tiled_layouts", &compiler.has_tiled_layouts,
       "whether rows are padded to whole registers, and convolutions copy inputs to their layout"},
      {"compiler.packed_axes", &compiler.packed_axes,
       "axes of a filter whose taps share a fold, if the channels are innermost", kNone, 0, 8},
      {"compiler.narrow_weights", &compiler.keeps_weights_narrow,
       "whether quantised constants are read as they are stored, and widened on the chip"},
      {"compiler.offload_gathers", &compiler.offloads_gathers,
       "whether SparseCores take a StableHLO program's gathers even if they fit in VMEM"},
      {"compiler.scalars_on_chip", &compiler.keeps_scalars_on_chip,
       "whether a reduction to one number keeps that on the chip for the next kernel"},
      {"compiler.scan_window", &compiler.scan_window,
       "a StableHLO program's running sums are sums over windows this long; 0 for true running "
       "sums",
       kNone, 0, 1024},
      {"compiler.trials", &compiler.trials,
       "most programs for parts of the chip that are timed, to keep the quickest", kNone, 0, 4096},
      choice("compiler.thin_products", compiler.thin_products,
             "where a batch of products of one row or column runs", {"mxu", "lanes", "quicker"}),
      {"compiler.fewest_folds", &compiler.wants_fewest_folds,
       "whether tiles are chosen for the MXU's cycles before all else"},
      {"compiler.ring_handshakes", &compiler.has_ring_handshakes,
       "whether neighbours signal each other before every pass round a collective's rings"}};
}

std::vector<Key> fabric_keys(IciConfig& ici, PodConfig& pod) {
  return {
      block_choice(
          "ici.model", ici.model, BlockKind::kNetwork,
          "whole messages that queue for links, flits with credits, or a plug-in's network"),
      choice("ici.topology", ici.is_boardfly,
             "how a pod is wired; slices of a Boardfly are refused", {"torus", "boardfly"}),
      choice("ici.routing", ici.routing,
             "dimension order, or the least loaded or any port that leads closer",
             {"dor", "adaptive", "random"}),
      choice("ici.arbitration", ici.arbitration, "which packet gets a contended channel",
             {"round_robin", "oldest_first"}),
      {"ici.ports", &ici.ports, "links of a chip; an axis takes two", kNone, 0, 6},
      {"ici.lanes", &ici.lanes, "independent lanes that share a link's rate", kNone, 1, 4},
      {"ici.host_ports", &ici.host_ports,
       "ways into and out of a chip's router, each as fast as a lane", kNone, 1, 24},
      {"ici.link_bandwidth", &ici.link_bandwidth, "nominal rate of a link, each way",
       kBytesPerSecond, 1e6, 1e13},
      {"ici.efficiency", &ici.efficiency, "share of that rate that carries data", kNone, 0.01, 1},
      {"ici.hop_latency", &ici.hop_latency,
       "through a router and a link, in whole flit times; at least five, or 0 for that", kSeconds,
       0, 1e-5},
      {"ici.port_latency", &ici.port_latency, "from a chip's router to its memories", kSeconds, 0,
       1e-3},
      {"ici.ack_latency", &ici.ack_latency,
       "from its router to its DMA engine, for an acknowledgement", kSeconds, 0, 1e-3},
      {"ici.flit", &ici.flit, "what a lane carries in one network cycle", kBytes, 8, 4096},
      {"ici.packet_flits", &ici.packet_flits, "flits of a full packet", kNone, 1, 256},
      {"ici.vcs", &ici.vcs, "virtual channels of a lane", kNone, 1, 16},
      {"ici.vc_flits", &ici.vc_flits, "buffer of a virtual channel", kNone, 1, 4096},
      {"ici.speedup", &ici.speedup,
       "flits that a router's input can pass to different outputs in a cycle", kNone, 1, 16},
      {"ici.priority_size", &ici.priority_size,
       "messages up to this size go first, on channels of their own; 0 for none", kBytes, 0,
       0x1p20},
      {"ici.error_rate", &ici.error_rate, "share of flits that a link damages", kNone, 0, 1},
      {"ici.awg.ports", &ici.awg_ports,
       "of each grating, in a two-stage switch in place of the links; 0 for none", kNone, 0, 64},
      {"ici.awg.tuning", &ici.awg_tuning, "time for a laser to change its wavelength", kSeconds, 0,
       1e-5},
      {"pod.chips", &pod.chips, "chips in a pod", kNone, 1, 16384},
      {"pod.ring", &pod.ring, "the side at which fixed wiring closes an axis; 0 for none", kNone, 0,
       16384},
      {"pod.joined", &pod.joined, "pods that can be joined in a row", kNone, 1, 64},
      {"pod.cube", &pod.cube, "side of the cubes that optical switches join; 0 for none", kNone, 0,
       8},
      {"pod.switch_ports", &pod.switch_ports, "ports of an optical switch", kNone, 4, 4096},
      {"pod.one_to_many", &pod.one_to_many, "whether a link can choose among several switches"},
      {"pod.switch_time", &pod.switch_time, "to set up a slice", kSeconds, 0, 1e6}};
}

std::vector<Key> hbm_keys(Platform& platform) {
  HbmConfig& hbm = platform.chip.hbm;
  ControllerConfig& controller = hbm.controller;
  std::vector<std::string> sets;
  for (const TimingSet& set : timing_sets()) sets.push_back(set.name);
  std::vector<Key> keys = {
      block_choice("hbm.model", hbm.model, BlockKind::kHbmTiming,
                   "bursts against channels, every DRAM command, or a plug-in's timing"),
      choice("hbm.ecc", hbm.ecc, "check bits: none, on pins of their own, or in the memory",
             {"none", "secded", "inline"}),
      {"hbm.stacks", &hbm.stacks, "HBM stacks, or GDDR chips", kNone, 1, 64},
      {"hbm.stack_size", &hbm.stack_size, "capacity of a stack", kBytes, 0x1p16, 0x1p40},
      {"hbm.stack_bandwidth", &hbm.stack_bandwidth,
       "peak rate of a stack; it sets the memory clock", kBytesPerSecond, 1e6, 1e15},
      {"hbm.stack_channels", &hbm.stack_channels,
       "channels in a stack, each with its command buses", kNone, 1, 32},
      {"hbm.pseudo_channels", &hbm.pseudo_channels, "pseudo-channels in a channel", kNone, 1, 2},
      {"hbm.height", &hbm.height, "dies in a stack, 4 or 8; 8 doubles the banks", kNone, 4, 8},
      {"hbm.bank_groups", &hbm.bank_groups, "bank groups in a pseudo-channel of four dies", kNone,
       1, 16},
      {"hbm.group_banks", &hbm.group_banks, "banks in a group", kNone, 1, 32},
      {"hbm.burst", &hbm.burst, "smallest transfer; it takes two memory clocks", kBytes, 8, 1024},
      {"hbm.page", &hbm.page, "row of a bank", kBytes, 64, 0x1p16},
      {"hbm.address_map", &hbm.address_map, "the parts of an address, highest first"},
      {"hbm.address_hash", &hbm.address_hash,
       "whether the row shifts bank and channel, to spread strides"},
      {"hbm.queue", &hbm.queue, "DMA transactions, or a GPU's lines, in progress", kNone, 1, 65536},
      {"hbm.latency", &hbm.latency, "time from a DMA's request to its first byte, on an idle chip",
       kSeconds, 0, 1e-3},
      {"hbm.efficiency", &hbm.efficiency,
       "share of the peak rate that the paths from the DMA engines carry", kNone, 0.01, 1},
      {"hbm.write_rate", &hbm.write_rate, "multiplies that share for writes", kNone, 0.01, 100},
      {"hbm.scrub_rate", &hbm.scrub_rate, "patrol scrubbing; 0 for none", kBytesPerSecond, 0, 1e12},
      {"hbm.spare_pages", &hbm.spare_pages, "pages that can be retired", kNone, 0, 65536},
      choice("hbm.controller.scheduler", controller.scheduler,
             "oldest ready command first, or banks in turn", {"fr_fcfs", "round_robin"}),
      choice("hbm.controller.page_policy", controller.page_policy,
             "whether a row stays open after an access", {"open", "closed"}),
      choice("hbm.controller.refresh", controller.refresh, "what one refresh command covers",
             {"all_bank", "per_bank"}),
      {"hbm.controller.read_queue", &controller.read_queue, "bursts that wait, in a pseudo-channel",
       kNone, 1, 1024},
      {"hbm.controller.write_queue", &controller.write_queue, "the same, for writes", kNone, 1,
       1024},
      {"hbm.controller.bank_queue", &controller.bank_queue,
       "bursts of a bank that commands are chosen from", kNone, 1, 64},
      {"hbm.controller.row_hit_cap", &controller.row_hit_cap,
       "accesses after which a row's hits stop passing an older miss", kNone, 1, 1e6},
      {"hbm.controller.check_cache", &controller.check_cache,
       "bursts of inline check bits kept, in a pseudo-channel", kNone, 1, 256},
      {"hbm.energy.activate", &hbm.energy.activate, "an activate with its precharge", kJoules, 0,
       1e-3},
      {"hbm.energy.read", &hbm.energy.read, "a burst", kJoules, 0, 1e-3},
      {"hbm.energy.write", &hbm.energy.write, "a burst", kJoules, 0, 1e-3},
      {"hbm.energy.refresh", &hbm.energy.refresh, "all banks of a pseudo-channel", kJoules, 0,
       1e-3},
      {"hbm.energy.open_power", &hbm.energy.open_power, "a pseudo-channel with an open row", kWatts,
       0, 100},
      {"hbm.energy.closed_power", &hbm.energy.closed_power, "one without", kWatts, 0, 100},
      choice("hbm.timing_set", platform.hbm_timing_set,
             "gives the timings below, in memory clocks, unless they are set", sets)};
  for (const TimingField& field : timing_fields()) {
    keys.push_back({field.key, &(hbm.timing.*field.member), field.meaning, kNone,
                    static_cast<double>(field.lowest), static_cast<double>(field.highest)});
  }
  return keys;
}

}  // namespace

std::vector<Key> keys_of_either(Platform& scratch) {
  std::vector<Key> keys;
  for (const bool is_gpu : {false, true}) {
    scratch.is_gpu = is_gpu;
    std::ranges::move(keys_of(scratch), std::back_inserter(keys));
  }
  return keys;
}

std::vector<Key> keys_of(Platform& platform) {
  if (platform.is_gpu) {
    std::vector<Key> keys = gpu_keys(platform);
    std::ranges::move(hbm_keys(platform), std::back_inserter(keys));
    std::ranges::move(block_keys(platform), std::back_inserter(keys));
    return keys;
  }
  auto& [clock, cores, sync_latency, scalar, smem, shared_ram, mxu, vpu, vmem, dma, cmem, hbm,
         sparse, host, launch_latency, mxu_block, vpu_block, units, hbm_block, windows] =
      platform.chip;
  constexpr double kLongest = 1e6;  // cycles
  const std::vector<std::string> sram_ecc = {"none", "secded"};
  const std::vector<std::string> models = {"tlm", "rtl", "lockstep"};
  std::vector<Key> keys = {
      {"clock", &clock, "clock of the cores and on-chip memories", kHertz, 1e6, 1e11},
      shaping({"cores", &cores, "TensorCores", kNone, 1, 64}),
      {"sync_latency", &sync_latency, "cycles for a signal to reach another core", kNone, 1,
       kLongest},
      {"launch_latency", &launch_latency, "from a launch to the program's first instruction",
       kSeconds, 0, 1e-3},
      {"device_cores", &platform.device_cores,
       "cores that `validate` gives a measured program, with their share of HBM; 0 for all", kNone,
       0, 64},
      shaping(unit_list("units", platform.unit_names,
                        "a list of plug-ins' units, of which each core gets one for each entry")),
      memory_list("windows", platform.window_names, kMostWindows,
                  "a list of plug-ins' memories beside the HBM"),
      memory_list("hbm.block", hbm_block.name, 1, "a plug-in's memory in the HBM's place"),
      {"scalar.ram_size", &scalar.ram_size, "program RAM of a core", kBytes, 0x1p20, 0x1p30},
      {"scalar.issue_width", &scalar.issue_width, "descriptor bytes fetched a cycle", kBytes, 1,
       4096},
      {"scalar.queue_depth", &scalar.queue_depth, "commands that wait in a unit's queue", kNone, 1,
       4096},
      {"scalar.quantum", &scalar.quantum,
       "cycles that a core or a chip may run ahead; only polling can tell", kNone, 0, 1e9},
      {"scalar.cycles.multiply", &scalar.cycles.multiply, "cycles of an integer multiplication",
       kNone, 1, 1000},
      {"scalar.cycles.divide", &scalar.cycles.divide, "cycles of an integer division or remainder",
       kNone, 1, 1000},
      {"scalar.cycles.load", &scalar.cycles.load,
       "cycles of a load from program RAM; other memories and devices add their latency", kNone, 1,
       1000},
      {"scalar.cycles.taken_branch", &scalar.cycles.taken_branch,
       "cycles of a taken branch or a jump", kNone, 1, 1000},
      {"scalar.cycles.float", &scalar.cycles.float_operation,
       "cycles of a floating-point operation, move or conversion", kNone, 1, 1000},
      {"scalar.cycles.float_divide", &scalar.cycles.float_divide,
       "cycles of a floating-point division or square root", kNone, 1, 1000},
      {"smem.size", &smem.size, "scalar memory of a core", kBytes, 0x1p12, 0x1p28},
      {"smem.latency", &smem.latency, "cycles of a scalar load or store there", kNone, 1, kLongest},
      choice("smem.ecc", smem.ecc, "check bits there", sram_ecc),
      {"shared_ram.size", &shared_ram.size, "memory that a chip's scalar cores share", kBytes,
       0x1p12, 0x1p28},
      {"shared_ram.latency", &shared_ram.latency,
       "cycles of a load, store or atomic instruction there", kNone, 2, kLongest},
      block_choice("mxu.block", mxu_block, BlockKind::kMxu, "the MXU: ours, or a plug-in's"),
      shaping({"mxu.count", &mxu.count, "MXUs in a core", kNone, 1, 16}),
      shaping({"mxu.rows", &mxu.rows, "rows of the array, along k", kNone, 1, 1024}),
      shaping({"mxu.cols", &mxu.cols, "columns of the array, along n", kNone, 1, 1024}),
      shaping({"mxu.rows_per_cycle.bf16", &mxu.bf16_rows_per_cycle, "bf16 rows that enter together",
               kNone, 1, 16}),
      shaping({"mxu.rows_per_cycle.int8", &mxu.int8_rows_per_cycle, "int8 rows that enter together",
               kNone, 1, 16}),
      {"mxu.rows_per_cycle.fp8", &mxu.fp8_rows_per_cycle, "fp8 rows that enter together", kNone, 1,
       16},
      {"mxu.weight_rows_per_cycle", &mxu.weight_rows_per_cycle,
       "rows of weights that shift in together", kNone, 1, 1024},
      {"mxu.latency", &mxu.set_latency, "cycles from a row to its sums; 0 for rows + cols - 1",
       kNone, 0, kLongest},
      {"mxu.swap_latency", &mxu.swap_latency,
       "cycles in which no row enters, at each change of weights", kNone, 0, 4096},
      shaping({"mxu.accumulator_size", &mxu.accumulator_size, "buffer of running sums in an MXU",
               kBytes, 0x1p12, 0x1p26}),
      shaping({"mxu.overlap", &mxu.overlap, "whether weights shift in while rows stream"}),
      choice("mxu.dataflow", mxu.dataflow, "what stays in the array: weights, outputs or inputs",
             {"ws", "os", "is"}),
      choice("mxu.model", platform.mxu_model, "the array: the model, the RTL, or both compared",
             models),
      choice("mxu.numerics.rounding", mxu.numerics.rounding, "how a cell rounds its sum",
             {"nearest_even", "nearest_away", "toward_zero", "toward_negative", "toward_positive",
              "to_odd"}),
      choice("mxu.numerics.subnormals", mxu.numerics.subnormals,
             "whether subnormal operands and sums become zeros",
             {"keep", "flush", "flush_before_rounding"}),
      {"mxu.numerics.products_per_rounding", &mxu.numerics.products_per_rounding,
       "products that are added exactly before one rounding; it divides mxu.rows", kNone, 1, 1024},
      {"mxu.numerics.saturate", &mxu.numerics.saturates,
       "whether int32 sums saturate instead of wrapping"},
      block_choice("vpu.block", vpu_block, BlockKind::kVpu, "the VPU: ours, or a plug-in's"),
      choice("vpu.model", platform.vpu_model, "a lane: the model, the RTL, or both compared",
             models),
      shaping({"vpu.lanes", &vpu.lanes, "32-bit lanes of a vector register", kNone, 1, 4096}),
      shaping({"vpu.sublanes", &vpu.sublanes, "rows of a vector register", kNone, 1, 256}),
      shaping({"vpu.alus", &vpu.alus, "ALU operations a cycle, on whole registers", kNone, 1, 64}),
      {"vpu.load_slots", &vpu.load_slots, "registers loaded a cycle", kNone, 1, 64},
      {"vpu.store_slots", &vpu.store_slots, "registers stored a cycle", kNone, 1, 64},
      {"vpu.transcendental_interval", &vpu.transcendental_interval,
       "cycles a register for exp, log, tanh, root and reciprocal", kNone, 1, kLongest},
      {"vpu.cross_lane_units", &vpu.cross_lane_units,
       "units that transpose and reduce across lanes", kNone, 1, 64},
      {"vpu.cross_lane_interval", &vpu.cross_lane_interval, "cycles a register in one of them",
       kNone, 1, kLongest},
      {"vpu.cross_lane_latency", &vpu.cross_lane_latency, "cycles through one of them", kNone, 0,
       kLongest},
      {"vpu.latency", &vpu.latency, "cycles for the pipeline to drain", kNone, 0, kLongest},
      shaping({"vmem.size", &vmem.size, "vector memory of a core", kBytes, 0x1p18, 0x1p30}),
      {"vmem.read_ports", &vmem.read_ports, "registers read a cycle, by all units together", kNone,
       1, 64},
      {"vmem.write_ports", &vmem.write_ports, "registers written a cycle, by all units together",
       kNone, 1, 64},
      choice("vmem.ecc", vmem.ecc, "check bits there", sram_ecc),
      choice("ecc.model", platform.ecc_model,
             "the SECDED code of all memories: the model, the RTL, or both compared", models),
      choice("dma.model", platform.dma_model, "a DMA engine: the model, the RTL, or both compared",
             models),
      shaping({"dma.count", &dma.count,
               "DMA engines in a core; the compiler uses up to four, the fourth for collectives",
               kNone, 1, 8}),
      {"dma.in_flight", &dma.in_flight, "copies that one engine overlaps", kNone, 1, 256},
      {"dma.collective_depth", &dma.collective_depth,
       "commands that wait in the fourth engine's queue", kNone, 1, 65536},
      {"dma.latency", &dma.latency, "fixed cycles of a copy, besides the memories' own", kNone, 0,
       kLongest},
      {"dma.core_latency", &dma.core_latency,
       "cycles more, if it starts or ends in a core's own memory", kNone, 0, kLongest},
      {"dma.posted_cycles", &dma.posted_cycles,
       "cycles fewer, if it ends in HBM, whose writes are posted", kNone, 0, kLongest},
      {"dma.index_interval", &dma.index_interval, "cycles for each index of a gather or a scatter",
       kNone, 0, 1e4},
      {"dma.core_link_width", &dma.core_link_width,
       "bytes a cycle between the memories of two cores, both ways together", kBytes, 1, 0x1p20},
      {"dma.core_link_latency", &dma.core_link_latency, "cycles that such a copy adds", kNone, 0,
       kLongest},
      {"host.bandwidth", &host.bandwidth, "rate of the link to the host, each way", kBytesPerSecond,
       1e6, 1e13},
      {"host.latency", &host.latency, "time to cross it", kSeconds, 0, 1e-3},
      shaping(
          {"cmem.size", &cmem.size, "memory that the cores share; 0 for none", kBytes, 0, 0x1p36}),
      {"cmem.read_width", &cmem.read_width, "bytes read a cycle, through a port", kBytes, 1,
       0x1p20},
      {"cmem.write_width", &cmem.write_width, "bytes written a cycle, through a port", kBytes, 1,
       0x1p20},
      {"cmem.ports", &cmem.ports,
       "ports for reading, and as many for writing; core n uses port n modulo this", kNone, 1, 64},
      choice("cmem.ecc", cmem.ecc, "check bits there", sram_ecc),
      shaping({"sparsecore.count", &sparse.count, "SparseCores in the chip", kNone, 0, 16}),
      {"sparsecore.tiles", &sparse.tiles, "tiles in a SparseCore", kNone, 1, 64},
      {"sparsecore.lanes", &sparse.lanes, "32-bit lanes of a tile's SIMD unit", kNone, 1, 1024},
      shaping({"sparsecore.tile_memory", &sparse.tile_memory,
               "a tile's slice of the scratch memory", kBytes, 0x1p12, 0x1p22}),
      {"sparsecore.tile_width", &sparse.tile_width,
       "bytes a cycle through a tile's fetch or flush unit", kBytes, 1, 4096},
      {"sparsecore.sort_rate", &sparse.sort_rate,
       "keys a cycle, in each pass of the cross-tile sort", kNone, 1, 1024},

  };
  std::ranges::move(compiler_keys(platform.compiler_profile, platform.compiler),
                    std::back_inserter(keys));
  std::ranges::move(cost_keys(platform.energy, platform.area), std::back_inserter(keys));
  keys.push_back(choice("ici.router", platform.ici_router,
                        "the routers: the model, or the RTL compared with it",
                        {"tlm", "lockstep"}));
  std::ranges::move(fabric_keys(platform.ici, platform.pod), std::back_inserter(keys));
  std::ranges::move(hbm_keys(platform), std::back_inserter(keys));
  std::ranges::move(block_keys(platform), std::back_inserter(keys));
  return keys;
}

std::map<std::string, std::string> code_shaping_keys(Platform platform) {
  std::map<std::string, std::string> values;
  for (const Key& key : keys_of(platform)) {
    // A program that was compiled for no units of a user's runs beside any.
    if (key.name == "units" ? platform.chip.units.empty()
                            : is_key_of_absent_block(key.name, platform))
      continue;
    if (key.shapes_code || is_compiler_habit(key.name)) values.emplace(key.name, key.text());
  }
  return values;
}

}  // namespace tvp
