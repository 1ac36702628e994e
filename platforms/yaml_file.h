#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// `kind` is what messages call the file, as in "platform".
namespace tvp {

std::string read_yaml_text(const std::filesystem::path& path, std::string_view kind);
// The one map in `typed`, with each `<<` replaced by the entries that it merges. A key may be
// repeated only as a section, which the caller joins or refuses.
YAML::Node parse_yaml(const std::string& file, const std::string& typed, std::string_view kind);

// In lower case.
std::string word_of(const YAML::Node& scalar);
// The entries of a map, by name. Throws InputError for a name that is unknown or repeated.
using YamlFields = std::map<std::string, YAML::Node>;
YamlFields fields_of(const YAML::Node& map, const std::vector<std::string>& known);
// Each single value, as "tables.0.dim", down to a few levels.
YamlFields values_by_path(const YAML::Node& root);

// A `format` that is given must be 1.
void check_format(const YamlFields& fields);
// A whole number from 0 up. `name` is for the message.
std::uint64_t number_of(const YAML::Node& node, std::string_view name);
// "file:line", or only the file for a node that was not read from it.
std::string place_of(const std::string& file, const YAML::Node& node);

}  // namespace tvp
