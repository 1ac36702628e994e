#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "runtime/report/memory_figures.h"
#include "tools/memory/player.h"

namespace tvp {

nlohmann::ordered_json replay_json(const Replay& replay, const HbmConfig& config);
std::string replay_text(const Replay& replay, const HbmConfig& config);

}  // namespace tvp
