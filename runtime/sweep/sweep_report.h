#pragma once

#include <nlohmann/json.hpp>

namespace tvp {

// What a sweep keeps of a run's JSON.
nlohmann::ordered_json point_json(const nlohmann::ordered_json& run);

std::string sweep_text(const std::vector<std::string>& keys, const nlohmann::ordered_json& points);
void write_sweep_csv(const std::vector<std::string>& keys, const nlohmann::ordered_json& points,
                     std::ostream& out);

}  // namespace tvp
