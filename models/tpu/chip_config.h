#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/memory/dram/hbm_config.h"
#include "models/tpu/instruction_cycles_config.h"
#include "models/tpu/mxu_config.h"
#include "support/arithmetic.h"

// The shape and timing of a chip, as plain values. docs/platforms.md describes each.
namespace tvp {

struct ScalarConfig {
  std::uint64_t ram_size = 0;
  std::uint64_t issue_width = 0;  // descriptor bytes fetched a cycle
  std::uint64_t queue_depth = 0;
  Cycles quantum = 0;
  InstructionCycles cycles;
};

struct SmemConfig {
  std::uint64_t size = 0;
  Cycles latency = 0;
  Ecc ecc = Ecc::kNone;
};

struct SharedRamConfig {
  std::uint64_t size = 0;
  Cycles latency = 0;
};

struct VpuConfig {
  std::uint64_t lanes = 0;
  std::uint64_t sublanes = 0;
  std::uint64_t alus = 0;
  std::uint64_t load_slots = 0;
  std::uint64_t store_slots = 0;
  Cycles transcendental_interval = 0;
  std::uint64_t cross_lane_units = 0;
  Cycles cross_lane_interval = 0;
  Cycles cross_lane_latency = 0;
  Cycles latency = 0;

  std::uint64_t register_bytes() const { return 4 * lanes * sublanes; }
};

struct VmemConfig {
  std::uint64_t size = 0;
  std::uint64_t read_ports = 0;
  std::uint64_t write_ports = 0;
  Ecc ecc = Ecc::kNone;
};

struct CmemConfig {
  std::uint64_t size = 0;
  std::uint64_t read_width = 0;
  std::uint64_t write_width = 0;
  Ecc ecc = Ecc::kNone;
  std::uint64_t ports = 1;
};

struct DmaConfig {
  std::uint64_t count = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t collective_depth = 1;
  Cycles latency = 0;
  Cycles core_latency = 0;
  Cycles posted_cycles = 0;
  std::uint64_t core_link_width = 1;
  Cycles core_link_latency = 0;
  Cycles index_interval = 0;
};

struct SparseCoreConfig {
  std::uint64_t count = 0;
  std::uint64_t tiles = 0;
  std::uint64_t lanes = 0;
  std::uint64_t tile_memory = 0;
  std::uint64_t tile_width = 0;  // bytes a cycle, through a tile's fetch or flush unit
  std::uint64_t sort_rate = 0;   // keys a cycle, in one pass

  // A tile's memory holds the rows and sums of two rounds, and an eighth is for lists.
  std::uint64_t round_bytes() const { return tile_memory * 7 / 16; }
  std::uint64_t ids_per_round() const { return tiles * tile_memory / 8 / 32; }
  // Adam holds five float32 rows for one id.
  std::uint64_t widest_row() const { return round_bytes() / 20; }
};

struct HostConfig {
  std::uint64_t bandwidth = 0;  // bytes a second
  double latency = 0;           // seconds, one way
};

// A plug-in's memory block beside the HBM.
struct WindowConfig {
  BlockChoice block;
  std::uint64_t base = 0, size = 0;
};

struct ChipConfig {
  std::uint64_t clock = 0;  // hertz
  std::uint64_t cores = 0;
  Cycles sync_latency = 0;  // of a signal to another core
  ScalarConfig scalar;
  SmemConfig smem;
  SharedRamConfig shared_ram;
  MxuConfig mxu;
  VpuConfig vpu;
  VmemConfig vmem;
  DmaConfig dma;
  CmemConfig cmem;
  HbmConfig hbm;
  SparseCoreConfig sparsecore;
  HostConfig host;
  double launch_latency = 0;  // seconds
  BlockChoice mxu_block = {"systolic"}, vpu_block = {"vector"};
  std::vector<BlockChoice> units;    // users' own, in each core, from isa::kFirstUnitQueue on
  BlockChoice hbm_block = {"none"};  // a user's memory in the HBM's place
  std::vector<WindowConfig> windows;

  std::uint64_t peak_macs_per_cycle(ProductMode mode) const {
    return cores * mxu.count * mxu.rows * mxu.cols * mxu.rows_per_cycle(mode);
  }
};

}  // namespace tvp
