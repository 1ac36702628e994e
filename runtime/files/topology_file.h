#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/frontends/scalesim/topology_layer.h"

// SCALE-Sim's topology CSVs. docs/scalesim.md has the format.
namespace tvp {

bool is_topology_file(const std::string& workload);

// Throws InputError.
std::vector<TopologyLayer> read_topology(const std::filesystem::path& path,
                                         std::vector<std::string>& notes);

}  // namespace tvp
