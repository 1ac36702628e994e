#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <string>

// `kind` is what messages call the file, as in "platform".
namespace tvp {

std::string read_yaml_text(const std::filesystem::path& path, std::string_view kind);
// The one map in `typed`, whatever an editor or pasting did to it.
YAML::Node parse_yaml(const std::string& file, const std::string& typed, std::string_view kind);

// In lower case.
std::string word_of(const YAML::Node& scalar);
// "file:line".
std::string place_of(const std::string& file, const YAML::Node& node);

}  // namespace tvp
