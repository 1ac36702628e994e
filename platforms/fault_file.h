#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "platforms/memory_places.h"

namespace tvp {

// What a fault file can name on one chip.
struct FaultTargets {
  std::function<std::vector<NamedMemory>(std::uint64_t core)> memories;  // hbm first
  std::string core_word;                                                 // core or sm
  std::uint64_t cores, clock;
  std::vector<PackedConstant> tensors;
  std::uint64_t used_hbm_bytes;
  bool is_on_slice = false;
};

std::vector<PlannedFault> read_fault_file(const std::filesystem::path& path,
                                          const FaultTargets& targets);

// docs/ecc.md has the format. Throws InputError.
std::vector<PlannedFault> read_fault_file(const std::filesystem::path& path, const ChipConfig& chip,
                                          const Program& program);

// The HBM that holds something at launch: the constants and the inputs.
std::vector<PlannedFault::Range> loaded_ranges(const Program& program);

}  // namespace tvp
