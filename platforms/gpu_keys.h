#pragma once

#include "models/memory/dram/config_rules.h"
#include "platforms/keys.h"

namespace tvp {

// All but those of the DRAM.
std::vector<Key> gpu_keys(Platform& platform);

// Reads the list of shared sizes, and returns what does not go together.
std::vector<Contradiction> complete_gpu(Platform& platform);

}  // namespace tvp
