#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp::llm {

// Throws InputError unless the text is one JSON object.
inline nlohmann::json parse_json_object(std::span<const std::byte> text) {
  constexpr int kDeepest = 32;
  const auto check_depth = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
    require(depth <= kDeepest, "its JSON nests more than {} deep", int{kDeepest});
    return true;
  };
  const auto* first = reinterpret_cast<const char*>(text.data());
  try {
    nlohmann::json json = nlohmann::json::parse(first, first + text.size(), check_depth);
    require(json.is_object(), "it is not a JSON object");
    return json;
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}", printable(message.substr(message.find(' ') + 1, 200)));
  }
}

}  // namespace tvp::llm
