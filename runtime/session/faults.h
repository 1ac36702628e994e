#pragma once

#include "models/memory/ecc/fault_schedule.h"
#include "platforms/platform.h"
#include "runtime/session/executable.h"

namespace tvp {

// The faults of memories in a fault file, which may name the executable's tensors. docs/ecc.md has
// the format, and docs/gpus.md a GPU's memories. Throws InputError.
std::vector<PlannedFault> read_faults(const std::string& file, const Platform& platform,
                                      const Executable& executable);

}  // namespace tvp
