// The JSON files of a Hugging Face folder. All here throws InputError.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

namespace tvp::llm {

using Json = nlohmann::json;

// The text must be one JSON object.
Json parse_json_object(std::span<const std::byte> text);
// Its messages name the file.
Json read_json_object(const std::filesystem::path& file, std::uint64_t most_bytes);

// A field that is null counts as left out. It then takes the value `otherwise`, or is an error.
bool has(const Json& object, const std::string& key);
bool flag_at(const Json& object, const std::string& key, bool otherwise = false);
// In lower case.
std::string word_at(const Json& object, const std::string& key, const std::string& otherwise);
// One that float32 can hold, from 0 up.
double number_at(const Json& object, const std::string& key,
                 std::optional<double> otherwise = std::nullopt);
double positive_at(const Json& object, const std::string& key,
                   std::optional<double> otherwise = std::nullopt);
// From 1 up.
std::int64_t count_at(const Json& object, const std::string& key, std::int64_t most,
                      std::optional<double> otherwise = std::nullopt);

}  // namespace tvp::llm
