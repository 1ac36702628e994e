#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "compiler/program/program.h"
#include "models/memory/ecc/ecc_log.h"
#include "platforms/platform.h"
#include "tools/memory/player.h"

namespace tvp {

// Commands, row hits and energy.
nlohmann::ordered_json dram_json(const DramStats& stats, const HbmConfig& config);
std::string dram_summary(const DramStats& stats, const HbmConfig& config);

nlohmann::ordered_json ecc_json(const EccCounts& counts,
                                const std::function<std::string(std::uint64_t address)>& describe);
std::string ecc_summary(const EccCounts& counts);

nlohmann::ordered_json replay_json(const Replay& replay, const HbmConfig& config);
std::string replay_text(const Replay& replay, const HbmConfig& config);

}  // namespace tvp
