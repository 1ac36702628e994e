#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace tvp {

// Of two files from `run --json`: each layer's change in time, and what it comes from. Throws
// InputError.
nlohmann::ordered_json compare_runs(const std::string& first, const std::string& second);

std::string comparison_text(const nlohmann::ordered_json& comparison);

}  // namespace tvp
