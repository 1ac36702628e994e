#pragma once

#include "compiler/tpu/tasks/kernel_site.h"
#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

// Attention with an online softmax, or a gradient of it. Tiles that are wholly masked are skipped.
void add_attention_task(const KernelSite& site, const KernelSchedule& schedule);

}  // namespace tvp
