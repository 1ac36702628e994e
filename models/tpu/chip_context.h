#pragma once

#include <functional>

#include "models/common/clock.h"
#include "models/common/counters.h"
#include "models/common/fault.h"
#include "models/memory/ecc/ecc_log.h"
#include "models/tpu/chip_config.h"

namespace tvp {

class ArrayBackend;

// What all the modules of one chip share.
struct ChipContext {
  // `chip` and `ticking` must outlive it. A slice's chips share both.
  ChipContext(const ChipConfig& chip, const Clock& ticking, bool skips_data,
              ArrayBackend* backend = nullptr)
      : config(chip), clock(ticking), timing_only(skips_data), array_backend(backend) {}

  const ChipConfig& config;
  const Clock& clock;
  const bool timing_only;
  ArrayBackend* const array_backend;
  std::uint64_t number = 0;  // in its slice
  Counters counters;
  EccLog ecc;
  std::function<void(Fault)> report_fault;
  // Called, if set, after each command completes, with its layer and multiply-adds.
  std::function<void(std::uint32_t layer, std::uint64_t macs)> on_command_done;
};

}  // namespace tvp
