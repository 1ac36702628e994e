#include "platforms/fault_list.h"

#include <algorithm>

#include "support/input_error.h"

namespace tvp {

void for_each_fault(const std::filesystem::path& path,
                    const std::function<void(const YAML::Node&, bool)>& read) {
  constexpr std::size_t kMostEntries = 10'000;
  const std::string file = path.string();
  const YAML::Node root = parse_yaml(file, read_yaml_text(path, "fault"), "fault");
  YamlFields top = in_context(file, [&] { return fields_of(root, {"format", "faults"}); });
  in_context(file, [&] { check_format(top); });
  require(top.contains("faults") && (top["faults"].IsSequence() || top["faults"].IsNull()),
          "{}: it needs 'faults:' and a list", file);
  require(top["faults"].size() <= kMostEntries, "{}: it may list at most {} faults", file,
          kMostEntries);
  for (const YAML::Node& entry : top["faults"]) {
    in_context(place_of(file, entry), [&] {
      require(entry.IsMap(),
              "write a fault as in {{tensor: a, byte: 0, bits: [3]}} or {{chip: [1, 2, 3]}}");
      read(entry, std::any_of(entry.begin(), entry.end(), [](const auto& field) {
             return word_of(field.first) == "chip" || word_of(field.first) == "link";
           }));
    });
  }
}

}  // namespace tvp
