#pragma once

#include <string>
#include <vector>

#include "models/memory/dram/hbm_config.h"

namespace tvp {

struct Contradiction {
  std::vector<std::string> keys;  // that take part
  std::string what;
};

// Keys that are legal one by one, but describe no memory together.
std::vector<Contradiction> contradictions_in(const HbmConfig& config);

}  // namespace tvp
