#pragma once

#include "compiler/program/program_inputs.h"
#include "runtime/files/workload_options.h"

namespace tvp {

// The tensors that the options hold, and those of the files that they name. Throws InputError.
NamedTensors given_inputs(const WorkloadOptions& options);

}  // namespace tvp
