#pragma once

#include <filesystem>

#include "models/fabric/topology.h"

namespace tvp {

// Applies the entries of a fault file that name a chip or a link; docs/pods.md has their format.
// Throws InputError, also if they cut the topology apart.
void apply_link_faults(const std::filesystem::path& path, Topology& topology,
                       bool allows_memory_faults);

}  // namespace tvp
