#include "platforms/yaml_file.h"

#include "support/arithmetic.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kLargestFile = kMiB;

// What editors and pasting leave, and YAML refuses. Every line keeps its number.
std::string tidied(std::string text) {
  if (text.find('\0') != std::string::npos) return text;  // UTF-16, which yaml-cpp decodes
  constexpr std::array<std::array<std::string_view, 2>, 5> kChanges = {
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\xC2\xA0", " "}, {"\t", "        "}, {"```", "#"}}};
  for (const auto& [from, to] : kChanges) text = replaced(text, from, to);
  return text;
}

}  // namespace

std::string read_yaml_text(const std::filesystem::path& path, std::string_view kind) {
  const SharedBytes bytes = map_file(path);
  require(bytes.size() <= kLargestFile, "{}: a {} file may take at most {}", path.string(), kind,
          format_bytes(kLargestFile));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

YAML::Node parse_yaml(const std::string& file, const std::string& typed, std::string_view kind) {
  const std::string text = tidied(typed);
  try {
    // A second document would be a stray "---", which hides the keys after it.
    YAML::Node root = YAML::Load(text);
    require(root.IsMap(), "{}: a {} file is a list of 'key: value' lines", file, kind);
    const std::vector<YAML::Node> documents = YAML::LoadAll(text);
    require(documents.size() == 1 || documents[1].IsNull(),
            "{}:{}: a second YAML document starts here", file, documents.back().Mark().line + 1);
    return root;
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: not valid YAML: {}", file, error.mark.line + 1, error.msg);
  }
}

std::string word_of(const YAML::Node& scalar) { return lower_case(trimmed(scalar.Scalar())); }

std::string place_of(const std::string& file, const YAML::Node& node) {
  return fmt::format("{}:{}", file, node.Mark().line + 1);
}

}  // namespace tvp
