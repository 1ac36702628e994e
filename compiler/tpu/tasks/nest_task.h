#pragma once

#include "compiler/tpu/tasks/kernel_site.h"
#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

// The loops in which each core loads, multiplies, finishes and stores its share of a Nest's tiles.
void add_nest_task(const KernelSite& site, const KernelSchedule& schedule);

}  // namespace tvp
