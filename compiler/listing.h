#pragma once

#include <string>

#include "compiler/tpu/tiling/schedule.h"

// The compiler's stages as text, for people.
namespace tvp {

std::string list_graph(const Graph& graph);
std::string list_kernels(const Graph& graph, const KernelList& list,
                         const std::vector<KernelSchedule>& schedules, const ChipConfig& chip);

}  // namespace tvp
