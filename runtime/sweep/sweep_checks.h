#pragma once

#include "runtime/sweep/sweep_options.h"
#include "runtime/sweep/sweep_plan.h"

namespace tvp {

// Before the first point: throws InputError for what would fail at every point, or have no effect,
// and records the files that the points will read.
void check_sweep(const SweepPlan& plan, const SweepOptions& options);

}  // namespace tvp
