#pragma once

#include <functional>
#include <string>

#include "models/memory/dram/dram_stats.h"
#include "models/memory/ecc/ecc_log.h"
#include "runtime/report/json.h"

namespace tvp {

std::uint64_t bytes_moved(const DramStats& stats, const HbmConfig& config);
// Commands, row hits and energy.
Json dram_json(const DramStats& stats, const HbmConfig& config);
std::string dram_summary(const DramStats& stats, const HbmConfig& config);

Json ecc_json(const EccCounts& counts,
              const std::function<std::string(std::uint64_t address)>& describe);
std::string ecc_summary(const EccCounts& counts);

}  // namespace tvp
