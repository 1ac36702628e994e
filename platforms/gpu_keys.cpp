#include "platforms/gpu_keys.h"

#include <fmt/format.h>

#include <bit>

#include "support/text.h"

namespace tvp {
namespace {

Key cycles_key(std::string_view name, std::uint64_t& field, std::string_view meaning,
               double lowest = 1) {
  return {name, &field, meaning, Unit::kNone, lowest, 100'000};
}

std::vector<Key> sm_keys(gpu::GpuConfig& gpu) {
  using enum Unit;
  const auto lanes = [](std::string_view name, std::uint64_t& field, std::string_view meaning,
                        double lowest) { return Key{name, &field, meaning, kNone, lowest, 1024}; };
  return {
      {"gpu.capability", &gpu.capability,
       "the n of sm_n, which decides the instructions that exist", kNone, 10, 90},
      {"gpu.sms", &gpu.sms, "multiprocessors", kNone, 1, 1024},
      {"gpu.issue.schedulers", &gpu.issue.schedulers, "warp schedulers in an SM", kNone, 1, 16},
      {"gpu.issue.dispatch", &gpu.issue.dispatch,
       "independent instructions of one warp that each issues together", kNone, 1, 4},
      {"gpu.issue.interval", &gpu.issue.interval, "cycles of the units to one of the schedulers",
       kNone, 1, 8},
      choice("gpu.issue.policy", gpu.issue.policy,
             "the same warp and then the oldest, or each in turn", {"greedy", "round_robin"}),
      {"gpu.issue.partitioned", &gpu.issue.is_partitioned,
       "whether each scheduler has its own share of the units"},
      {"gpu.issue.static", &gpu.issue.is_static,
       "whether the compiler encodes the waits for arithmetic"},
      {"gpu.issue.fp64_blocks", &gpu.issue.fp64_blocks,
       "whether an fp64 instruction takes the other schedulers' turn too"},
      {"gpu.issue.thread_pcs", &gpu.issue.has_thread_pcs,
       "a pc for each thread, in place of a reconvergence stack"},
      {"gpu.fma", &gpu.fuses,
       "false for Tesla's fp32: a MAD that cuts its product, and no subnormals"},
      lanes("gpu.lanes.fp32", gpu.lanes.fp32, "results a cycle in an SM", 1),
      lanes("gpu.lanes.integer", gpu.lanes.integer,
            "those of a separate pipe; 0 if integers use the fp32 lanes", 0),
      lanes("gpu.lanes.multiply", gpu.lanes.multiply,
            "32-bit integer products a cycle, in that pipe", 1),
      lanes("gpu.lanes.fp16", gpu.lanes.fp16, "pairs of fp16 results a cycle, in the fp32 pipe", 1),
      lanes("gpu.lanes.fp64", gpu.lanes.fp64, "fp64 results a cycle; 0 for none", 0),
      lanes("gpu.lanes.special", gpu.lanes.special, "special functions and conversions a cycle", 1),
      lanes("gpu.lanes.load_store", gpu.load_store_lanes, "addresses or shuffled values a cycle",
            1),
      cycles_key("gpu.latency.fp32", gpu.latency.fp32,
                 "cycles until an instruction that needs the result can issue"),
      cycles_key("gpu.latency.integer", gpu.latency.integer, "the same for integers"),
      cycles_key("gpu.latency.multiply", gpu.latency.multiply, "for their products"),
      cycles_key("gpu.latency.fp16", gpu.latency.fp16, "for fp16"),
      cycles_key("gpu.latency.fp64", gpu.latency.fp64, "for fp64"),
      cycles_key("gpu.latency.special", gpu.latency.special, "for special functions"),
      cycles_key("gpu.latency.branch", gpu.branch_latency, "from a taken branch to its target"),
      cycles_key("gpu.latency.barrier", gpu.barrier_latency,
                 "from the last arrival at a barrier until its warps go on"),
      {"gpu.limits.warps", &gpu.limits.warps, "resident in an SM", kNone, 1, 256},
      {"gpu.limits.blocks", &gpu.limits.blocks, "resident in an SM", kNone, 1, 256},
      {"gpu.limits.block_threads", &gpu.limits.block_threads, "threads in a block", kNone, 32,
       2048},
      {"gpu.limits.grid_x", &gpu.limits.grid_x, "blocks along a grid's x", kNone, 1, 0x1p31 - 1},
      {"gpu.registers.count", &gpu.registers.count, "32-bit registers in an SM", kNone, 1024,
       0x1p20},
      {"gpu.registers.per_thread", &gpu.registers.per_thread,
       "the most that a thread has; more values are spilled", kNone, 16, 1024},
      {"gpu.registers.unit", &gpu.registers.unit, "a warp's registers are rounded up to this",
       kNone, 1, 4096},
      {"gpu.registers.parts", &gpu.registers.parts,
       "equal parts of the file, each of which holds whole warps", kNone, 1, 16},
      {"gpu.tensor.macs", &gpu.tensor.macs,
       "fp16 multiply-adds a cycle, in all tensor cores of an SM; 0 for none", kNone, 0, 65536},
      {"gpu.tensor.clock", &gpu.tensor.clock, "at which that rate holds; 0 for the SM's", kHertz, 0,
       1e11},
      {"gpu.tensor.step_macs", &gpu.tensor.step_macs, "those of one machine instruction", kNone, 64,
       65536},
      {"gpu.tensor.block", &gpu.tensor.block, "fp16 products that are added before one rounding",
       kNone, 1, 32},
      {"gpu.tensor.aligned_bits", &gpu.tensor.aligned_bits,
       "fraction bits that each keeps in that sum", kNone, 10, 40},
      cycles_key("gpu.tensor.latency.fp32", gpu.tensor.fp32_latency,
                 "from a product's last step to its fp32 sums"),
      cycles_key("gpu.tensor.latency.fp16", gpu.tensor.fp16_latency, "to fp16 sums"),
      cycles_key("gpu.tensor.latency.integer", gpu.tensor.integer_latency, "to integer sums")};
}

std::vector<Key> gpu_memory_keys(Platform& platform) {
  using enum Unit;
  gpu::GpuConfig& gpu = platform.gpu;
  gpu::SharedConfig& shared = gpu.shared;
  return {
      {"gpu.shared.sizes", &platform.shared_sizes,
       "the sizes of an SM's shared memory that a launch may choose, in KiB"},
      {"gpu.shared.block_size", &shared.block_size, "the most that a block may have", kBytes, 0,
       0x1p24},
      {"gpu.shared.unit", &shared.unit, "a block's share is rounded up to this", kBytes, 16,
       0x1p16},
      {"gpu.shared.reserved", &shared.reserved, "what the system adds to each block's", kBytes, 0,
       0x1p16},
      {"gpu.shared.banks", &shared.banks, "with 16, each half of a warp is served alone", kNone, 1,
       64},
      {"gpu.shared.bank_bytes", &shared.bank_bytes, "width of a bank", kBytes, 4, 16},
      {"gpu.shared.width", &shared.width, "bytes a cycle, of all banks", kBytes, 1, 4096},
      {"gpu.shared.multicast", &shared.multicasts,
       "whether a pass serves any number of words to several lanes, or one"},
      cycles_key("gpu.shared.latency", shared.latency,
                 "cycles of a load with no conflict, and of a shuffle"),
      cycles_key("gpu.shared.atomic_latency", shared.atomic_latency,
                 "of an atomic with no conflict"),
      cycles_key("gpu.shared.atomic_interval", shared.atomic_interval,
                 "for each further lane in its bank"),
      choice("gpu.coalescing", gpu.coalescing,
             "a half-warp in order, whole lines through the L1, or the sectors touched",
             {"in_order", "lines", "sectors"}),
      {"gpu.l1.size", &gpu.l1.size, "an SM's data cache; 0 for none", kBytes, 0, 0x1p24},
      {"gpu.l1.holds_shared", &gpu.l1_holds_shared, "whether shared memory is cut from it"},
      choice("gpu.l1.loads", gpu.l1_loads,
             "what it caches: local memory, read-only data too, or all",
             {"local", "read_only", "all"}),
      {"gpu.l1.width", &gpu.l1.width, "bytes a cycle", kBytes, 1, 4096},
      cycles_key("gpu.l1.latency", gpu.l1.latency, "cycles of a hit"),
      {"gpu.constant.size", &gpu.constant.size, "an SM's constant cache", kBytes, 128, 0x1p20},
      {"gpu.constant.width", &gpu.constant.width, "bytes a cycle, of one address", kBytes, 1, 4096},
      cycles_key("gpu.constant.latency", gpu.constant.latency,
                 "cycles of a hit, and of a jump that misses only the L0"),
      {"gpu.code.instruction", &gpu.instruction_bytes, "size of a machine instruction", kBytes, 1,
       64},
      {"gpu.code.l0_size", &gpu.instruction_l0, "a scheduler's instruction cache; 0 for none",
       kBytes, 0, 0x1p24},
      {"gpu.code.l1_size", &gpu.instruction_l1, "an SM's", kBytes, 128, 0x1p24},
      {"gpu.port_width", &gpu.port_width, "bytes a cycle between an SM and the crossbar, each way",
       kBytes, 1, 4096},
      {"gpu.l2.size", &gpu.l2.size, "the chip's cache; 0 for none", kBytes, 0, 0x1p30},
      {"gpu.l2.slices", &gpu.l2_slices, "ports of the crossbar on that side", kNone, 1, 1024},
      {"gpu.l2.width", &gpu.l2.width, "bytes a cycle, of all slices", kBytes, 1, 0x1p20},
      cycles_key("gpu.l2.latency", gpu.l2.latency,
                 "cycles of a load that hits there, with the crossbar both ways", gpu::kWindow),
      cycles_key("gpu.l2.atomic_interval", gpu.atomic_interval,
                 "cycles between atomics on one word"),
      {"gpu.l2.compression", &gpu.compresses, "whether lines go to and from DRAM compressed"},
      choice("gpu.ecc", gpu.ecc, "check bits on registers, shared memory, L1 and L2",
             {"none", "secded"}),
      {"gpu.tlb.page", &gpu.tlb.page, "what one entry covers", kBytes, 0x1p16, 0x1p30},
      {"gpu.tlb.l1_reach", &gpu.tlb.l1_reach, "what an SM's TLB covers", kBytes, 0x1p16, 0x1p30},
      {"gpu.tlb.l2_reach", &gpu.tlb.l2_reach, "what the chip's covers", kBytes, 0x1p16, 0x1p37},
      cycles_key("gpu.tlb.l2_latency", gpu.tlb.l2_latency, "cycles more, after a miss in the first",
                 0),
      cycles_key("gpu.tlb.walk_latency", gpu.tlb.walk_latency, "after a miss in both", 0),
      {"gpu.unified.faults", &gpu.unified.has_faults,
       "whether managed pages move on demand, or all before a launch"},
      {"gpu.unified.prefetch", &gpu.unified.prefetches,
       "whether a fault brings its neighbours too"},
      {"gpu.unified.fault_latency", &gpu.unified.fault_latency,
       "the driver's time for a batch of faults", kSeconds, 0, 1},
      {"gpu.unified.batch", &gpu.unified.batch, "the most faults in a batch", kNone, 1, 65536}};
}

std::vector<Key> gpu_board_keys(Platform& platform) {
  using enum Unit;
  ChipConfig& chip = platform.chip;
  EnergyTable& energy = platform.energy;
  AreaTable& area = platform.area;
  return {
      {"clock", &chip.clock, "clock of the SMs' units", kHertz, 1e6, 1e11},
      {"launch_latency", &chip.launch_latency, "from a launch to its first block", kSeconds, 0,
       1e-3},
      {"host.bandwidth", &chip.host.bandwidth, "rate of the link to the host", kBytesPerSecond, 1e6,
       1e13},
      {"host.latency", &chip.host.latency, "time to set up a copy over it", kSeconds, 0, 1e-3},
      {"energy.instruction", &energy.instruction,
       "fetching and issuing a warp's machine instruction", kJoules, 0, 1e-6},
      {"energy.lane_op", &energy.vector_op, "an operation of one lane, with its registers", kJoules,
       0, 1e-6},
      {"energy.tensor_mac", &energy.bf16_mac, "a multiply-add in a tensor core", kJoules, 0, 1e-6},
      {"energy.l1_byte", &energy.vmem_byte, "a byte of shared memory or the L1", kJoules, 0, 1e-6},
      {"energy.l2_byte", &energy.cmem_byte, "a byte of the L2, with the crossbar", kJoules, 0,
       1e-6},
      {"energy.logic_scale", &energy.logic_scale, "multiplies the five above, for another process",
       kNone, 0, 100},
      {"energy.hbm_byte", &energy.hbm_byte, "a byte read or written in DRAM", kJoules, 0, 1e-6},
      {"energy.static_per_mm2", &energy.static_per_mm2,
       "leakage and clocks, for each mm2 of the die", kWatts, 0, 100},
      {"energy.stack_power", &energy.stack_power, "an idle stack or chip of DRAM", kWatts, 0, 1000},
      {"area.lane", &area.vpu_alu, "mm2 of a 32-bit lane; fp64 and special ones count twice", kNone,
       0, 10000},
      {"area.tensor_mac", &area.mxu_cell, "mm2 of a tensor core's fp16 multiply-add", kNone, 0,
       10000},
      {"area.sram_mib", &area.sram_mib, "mm2 of a MiB of registers or caches", kNone, 0, 10000},
      {"area.scheduler", &area.scalar_core,
       "mm2 of a scheduler, with its share of the SM's control", kNone, 0, 10000},
      {"area.logic_scale", &area.logic_scale, "multiplies the four above, for another process",
       kNone, 0, 100},
      {"area.hbm_port", &area.hbm_port, "mm2 of the controller and pins of a stack or chip", kNone,
       0, 10000},
      {"area.other", &area.other, "mm2 of graphics, the crossbar and all else", kNone, 0, 10000}};
}

}  // namespace

std::vector<Key> gpu_keys(Platform& platform) {
  std::vector<Key> keys = gpu_board_keys(platform);
  std::ranges::move(sm_keys(platform.gpu), std::back_inserter(keys));
  std::ranges::move(gpu_memory_keys(platform), std::back_inserter(keys));
  return keys;
}

std::vector<Contradiction> complete_gpu(Platform& platform) {
  constexpr std::int64_t kMostKiB = 16384;
  gpu::SharedConfig& shared = platform.gpu.shared;
  std::vector<Contradiction> problems;
  const auto need = [&](bool holds, const std::string& key, std::string_view what) {
    if (!holds) problems.push_back({{key}, fmt::format("{} {}", key, what)});
  };
  for (const std::string_view word : words_of(platform.shared_sizes, " ,")) {
    const std::int64_t size = parse_integer(replaced(word, "kib", "")).value_or(-1);
    need(size >= 0 && size <= kMostKiB, "gpu.shared.sizes",
         "takes whole numbers of KiB, as in 16 48");
    shared.sizes.push_back(size * kKiB);
  }
  std::ranges::sort(shared.sizes);
  need(!shared.sizes.empty(), "gpu.shared.sizes", "needs a size");
  need(std::has_single_bit(shared.banks), "gpu.shared.banks", "must be a power of two");
  need(std::has_single_bit(shared.bank_bytes), "gpu.shared.bank_bytes", "must be a power of two");
  need(shared.unit % 16 == 0, "gpu.shared.unit", "must be a multiple of 16 bytes");
  need(platform.gpu.tensor.clock == 0 || platform.gpu.tensor.clock * 16 >= platform.chip.clock,
       "gpu.tensor.clock", "must be 0, or at least a sixteenth of the clock");
  return problems;
}

}  // namespace tvp
