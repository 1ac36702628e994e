#pragma once

#include "runtime/session/launch_instruments.h"
#include "runtime/session/tpu_system.h"

namespace tvp {

// Loads the launch's program on chips that are idle or done, runs each of its steps or layers, and
// collects the outputs and counters.
void run_on_tpus(TpuSystem& system, Simulator& simulator, const Launch& launch,
                 const DeviceRanges& tensors, Result& result);

}  // namespace tvp
