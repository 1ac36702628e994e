#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace tvp {

using Json = nlohmann::ordered_json;

// Users' names need not be UTF-8.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tvp
