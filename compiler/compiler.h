#pragma once

#include <string>

#include "compiler/ir/kernel/kernel.h"
#include "compiler/program/program.h"
#include "compiler/tpu/collectives/slice.h"
#include "compiler/tpu/tiling/schedule.h"
#include "models/tpu/chip_config.h"

namespace tvp {

struct CompileOptions {
  Precision precision = Precision::kBf16;
  // Leaves out of the HBM image the constants that a timing-only run does not read.
  bool for_timing_only = false;
  std::string* listing = nullptr;  // receives each stage as text
  const Slice* slice = nullptr;
  std::uint32_t first_layer = 0;  // the number that its commands give it
  bool is_one_layer = false;
  std::uint64_t reserved_hbm_bytes = 0;  // for the nodes that have an address
  bool is_partitioned = false;           // the graph is one chip's already
  TilingCache* tilings = nullptr;
};

// Rewrites the graph on the way. Throws InputError if it cannot run on the chip.
Program compile(Graph& graph, const ChipConfig& chip, const CompileOptions& options);

}  // namespace tvp
