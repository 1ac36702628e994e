#pragma once

#include <filesystem>
#include <vector>

#include "platforms/memory_places.h"

namespace tvp {

// docs/ecc.md has the format. Throws InputError.
std::vector<PlannedFault> read_fault_file(const std::filesystem::path& path, const ChipConfig& chip,
                                          const Program& program);

// The HBM that holds something at launch: the constants and the inputs.
std::vector<PlannedFault::Range> loaded_ranges(const Program& program);

}  // namespace tvp
