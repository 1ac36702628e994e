#pragma once

#include "runtime/workload/build_executable.h"

namespace tvp {

using BuildFor = std::function<Executable(const WorkloadOptions&, const Platform&)>;

// `compiler.trials`. A program that was compiled for fewer cores, MXUs or lanes, or for less VMEM,
// also runs on the whole chip, and is sometimes quicker there: a lone core needs no DMA between its
// kernels, and the compiler's estimates are rough. So this times such programs without values, each
// in a process of its own, and returns the quickest in place of `first`. A chip then never loses by
// having more, since it tries what the smaller chip would have run.
Executable quickest_by_trial(Executable first, const WorkloadOptions& given,
                             const Platform& platform, const BuildFor& build);

}  // namespace tvp
