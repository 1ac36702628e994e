// What job files of every kind share. Each of these throws InputError.
#pragma once

#include <filesystem>
#include <map>

#include "platforms/yaml_file.h"

namespace tvp {

bool is_job_file(const std::string& workload);
// A job file's map, with new values at some dotted paths.
YAML::Node read_job_root(const std::filesystem::path& path,
                         const std::map<std::string, std::string>& overrides = {});
// embedding, kernel or llm.
std::string job_kind(const std::filesystem::path& path, const YAML::Node& root);
// Each single value in the file, by its dotted path.
std::map<std::string, std::string> job_fields_in(const std::filesystem::path& path);

// A file that a job names.
std::filesystem::path path_beside(const std::filesystem::path& job, std::string_view name);

// Also as in 1e6 or 1_000_000.
std::int64_t count_in(const YAML::Node& node, const std::string& name, std::int64_t lowest,
                      std::int64_t highest);
std::int64_t count_of(const YamlFields& fields, const std::string& name, std::int64_t lowest,
                      std::int64_t highest);
double real_of(const YamlFields& fields, const std::string& name, double otherwise, double below);
std::size_t choice_of(const YAML::Node& node, const std::vector<std::string>& choices);
// False if it is left out.
bool flag_in(const YamlFields& fields, const std::string& name);

}  // namespace tvp
