#include "runtime/files/job_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platforms/quantity.h"
#include "platforms/yaml_file.h"
#include "support/home_path.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// A copy of `node` with another value at `path`. Nothing is changed in place, since an alias or a
// merge may share the old value with other paths.
YAML::Node with_value_at(const YAML::Node& node, std::string_view path, const std::string& value) {
  if (path.empty()) return node.IsScalar() ? YAML::Node(value) : node;
  if (node.size() == 0) return node;
  YAML::Node copy(node.Type());
  for (const auto& entry : node) {
    const std::string step =
        (node.IsMap() ? word_of(entry.first) : std::to_string(copy.size())) + ".";
    const YAML::Node& old = node.IsMap() ? entry.second : entry;
    const YAML::Node child =
        path.starts_with(step) ? with_value_at(old, path.substr(step.size()), value) : old;
    node.IsMap() ? copy.force_insert(entry.first, child) : copy.push_back(child);
  }
  return copy;
}

}  // namespace

bool is_job_file(const std::string& workload) {
  const std::string name = lower_case(workload);
  return name.ends_with(".yaml") || name.ends_with(".yml");
}

YAML::Node read_job_root(const std::filesystem::path& path,
                         const std::map<std::string, std::string>& overrides) {
  YAML::Node root = parse_yaml(path.string(), read_yaml_text(path, "job"), "job");
  const YamlFields values = overrides.empty() ? YamlFields() : values_by_path(root);
  for (const auto& [name, value] : overrides) {
    if (values.contains(name)) {
      root.reset(with_value_at(root, name + ".", value));
    } else {
      root[name] = value;
    }
  }
  return root;
}

std::string job_kind(const std::filesystem::path& path, const YAML::Node& root) {
  const auto kind = std::find_if(root.begin(), root.end(),
                                 [](const auto& entry) { return word_of(entry.first) == "kind"; });
  require(kind != root.end(), "{}: 'kind' is missing; it is embedding, kernel or llm",
          path.string());
  const std::string word = word_of(kind->second);
  require(word == "embedding" || word == "kernel" || word == "llm",
          "{}: kind '{}' is not one that this version runs; it runs embedding, kernel and llm",
          place_of(path.string(), kind->second), kind->second.Scalar());
  return word;
}

std::filesystem::path path_beside(const std::filesystem::path& job, std::string_view name) {
  return job.parent_path() / with_home_expanded(replaced(trimmed(name), "\\", "/"));
}

std::int64_t count_in(const YAML::Node& node, const std::string& name, std::int64_t lowest,
                      std::int64_t highest) {
  const std::string& text = node.Scalar();
  const double count = in_context(name, [&] {
    return parse_quantity(replaced(text, "_", ""),
                          name.ends_with("bytes") ? Unit::kBytes : Unit::kNone);
  });
  require(count >= static_cast<double>(lowest) && count <= static_cast<double>(highest) &&
              count == std::round(count),
          "{}: '{}' is not a whole number from {} to {}", name, text, lowest, highest);
  return static_cast<std::int64_t>(count);
}

std::map<std::string, std::string> job_fields_in(const std::filesystem::path& path) {
  std::map<std::string, std::string> values;
  for (const auto& [name, value] : values_by_path(read_job_root(path)))
    values[name] = value.Scalar();
  return values;
}

std::int64_t count_of(const YamlFields& fields, const std::string& name, std::int64_t lowest,
                      std::int64_t highest) {
  require(fields.contains(name), "'{}' is missing", name);
  return count_in(fields.at(name), name, lowest, highest);
}

double real_of(const YamlFields& fields, const std::string& name, double otherwise, double below) {
  if (!fields.contains(name)) return otherwise;
  const double value =
      in_context(name, [&] { return parse_quantity(word_of(fields.at(name)), Unit::kNone); });
  require(value >= 0 && value < below, "{}: it must be from 0 up, and below {:g}", name, below);
  return value;
}

std::size_t choice_of(const YAML::Node& node, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, word_of(node));
  require(found != choices.end(), "'{}' is none of {}", node.Scalar(), fmt::join(choices, ", "));
  return found - choices.begin();
}

bool flag_in(const YamlFields& fields, const std::string& name) {
  bool value = false;
  require(!fields.contains(name) ||
              YAML::convert<bool>::decode(YAML::Node(word_of(fields.at(name))), value),
          "{} is true or false", name);
  return value;
}

}  // namespace tvp
