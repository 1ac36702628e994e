#include "compiler/frontends/llm/json_file.h"

#include <cmath>

#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::llm {

Json parse_json_object(std::span<const std::byte> text) {
  constexpr int kDeepest = 32;
  const auto check_depth = [](int depth, Json::parse_event_t, const Json&) {
    require(depth <= kDeepest, "its JSON nests more than {} deep", int{kDeepest});
    return true;
  };
  const auto* first = reinterpret_cast<const char*>(text.data());
  try {
    Json json = Json::parse(first, first + text.size(), check_depth);
    require(json.is_object(), "it is not a JSON object");
    return json;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}", printable(message.substr(message.find(' ') + 1, 200)));
  }
}

Json read_json_object(const std::filesystem::path& file, std::uint64_t most_bytes) {
  const SharedBytes text = map_file(file);
  return in_context(file.string(), [&] {
    require(text.size() <= most_bytes, "it may take {}", format_bytes(most_bytes));
    return parse_json_object(text.span());
  });
}

bool has(const Json& object, const std::string& key) {
  return object.contains(key) && !object[key].is_null();
}

bool flag_at(const Json& object, const std::string& key, bool otherwise) {
  if (!has(object, key)) return otherwise;
  require(object[key].is_boolean(), "'{}' must be true or false", key);
  return object[key];
}

std::string word_at(const Json& object, const std::string& key, const std::string& otherwise) {
  if (!has(object, key)) return otherwise;
  require(object[key].is_string(), "'{}' must be a string", key);
  return printable(lower_case(object[key].get<std::string>()));
}

double number_at(const Json& object, const std::string& key, std::optional<double> otherwise) {
  if (!has(object, key) && otherwise) return *otherwise;
  require(has(object, key), "'{}' is missing", key);
  require(object[key].is_number() && object[key] >= 0, "'{}' must be a positive number", key);
  const double number = object[key];
  require(number == 0 || std::isnormal(static_cast<float>(number)),
          "'{}' is {}, which float32 cannot hold", key, number);
  return number;
}

double positive_at(const Json& object, const std::string& key, std::optional<double> otherwise) {
  const double number = number_at(object, key, otherwise);
  require(number > 0, "'{}' must be a positive number", key);
  return number;
}

std::int64_t count_at(const Json& object, const std::string& key, std::int64_t most,
                      std::optional<double> otherwise) {
  const double count = positive_at(object, key, otherwise);
  require(count == std::round(count) && count <= static_cast<double>(most),
          "'{}' must be a whole number of at most {}", key, most);
  return static_cast<std::int64_t>(count);
}

}  // namespace tvp::llm
