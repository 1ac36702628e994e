#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "compiler/program/program.h"
#include "models/common/counters.h"
#include "models/common/fault.h"
#include "models/fabric/network.h"
#include "models/memory/dram/dram_stats.h"
#include "models/memory/ecc/ecc_log.h"
#include "models/memory/ecc/fault_schedule.h"
#include "models/memory/hbm_probes.h"
#include "models/tpu/chip_config.h"

namespace tvp {

class ArrayBackend;
class Chip;

struct RunOptions {
  bool timing_only = false;
  Cycles max_cycles = kNever;
  ArrayBackend* array_backend = nullptr;
  HbmProbes probes = {};
  std::span<const PlannedFault> faults = {};
  std::uint64_t fault_seed = 0;
  // Told the share of the work that is done, and the layer being worked on.
  std::function<void(double share, const Layer&)> on_progress = nullptr;
  // For a slice. Memory faults, probes and progress are then those of its first working chip.
  const Topology* topology = nullptr;
  const IciConfig* ici = nullptr;
  // Given each chip in turn, just before the launch. The chips last until the process ends.
  std::function<void(Chip&)> on_loaded = nullptr;
  // Makes an input of a stage that was not given, so that only one stage's take memory.
  std::function<Tensor(const ProgramTensor&)> missing_input = nullptr;
};

struct RunResult {
  Cycles cycles = 0;
  std::vector<Cycles> launch_cycles;
  Counters counters;  // a layer's cycles are those of its slowest chip, and its amounts are sums
  EccCounts ecc;
  NetworkStats network;
  std::optional<DramStats> dram;  // of the detailed model
  std::optional<Fault> fault;     // its message names the layer
  std::vector<Tensor> outputs;    // none after a fault or a timing-only run
};

// Builds the chips and a host, and runs the program. `inputs` go by name; a timing-only run needs
// only the live ones. SystemC elaborates once, so this can be called once in a process.
RunResult simulate(const ChipConfig& config, const Program& program,
                   const std::map<std::string, Tensor>& inputs, const RunOptions& options);

}  // namespace tvp
