#include "platforms/yaml_file.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <deque>
#include <sstream>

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
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\xC2\xA0", " "}, {"\t", "  "}, {"```", "#"}}};
  for (const auto& [from, to] : kChanges) text = replaced(text, from, to);
  return text;
}

struct DocumentWatch : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark mark, YAML::anchor_t /*anchor*/) override { meet(mark, true); }
  void OnAlias(Mark mark, YAML::anchor_t /*anchor*/) override { meet(mark); }
  void OnScalar(Mark mark, Text /*tag*/, YAML::anchor_t /*anchor*/, Text /*value*/) override {
    meet(mark);
  }
  void OnSequenceStart(Mark mark, Text /*tag*/, YAML::anchor_t /*anchor*/,
                       Style /*style*/) override {
    meet(mark);
  }
  void OnSequenceEnd() override {}
  void OnMapStart(Mark mark, Text /*tag*/, YAML::anchor_t /*anchor*/, Style /*style*/) override {
    meet(mark);
  }
  void OnMapEnd() override {}

  void meet(Mark mark, bool is_null = false) {
    if (line != 0) return;
    line = mark.line + 1;
    is_empty = is_null;
  }

  int line = 0;  // of its first node
  bool is_empty = false;
};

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
    std::istringstream in(text);
    YAML::Parser parser(in);
    DocumentWatch first, second, third;
    parser.HandleNextDocument(first);
    // After a stray comma, yaml-cpp finds empty documents without end.
    const bool has_more =
        parser.HandleNextDocument(second) && (!second.is_empty || parser.HandleNextDocument(third));
    require(!has_more, "{}:{}: a second YAML document, or a stray comma, starts here", file,
            second.line);
    return root;
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: not valid YAML: {}", file, error.mark.line + 1, error.msg);
  }
}

std::string word_of(const YAML::Node& scalar) { return lower_case(trimmed(scalar.Scalar())); }

YamlFields fields_of(const YAML::Node& map, const std::vector<std::string>& known) {
  YamlFields fields;
  for (const auto& entry : map) {
    const std::string name = word_of(entry.first);
    require(std::ranges::count(known, name) > 0, "unknown key '{}'; the nearest is '{}'", name,
            nearest_name(name, known));
    require(fields.emplace(name, entry.second).second, "'{}' is set twice", name);
  }
  return fields;
}

std::uint64_t number_of(const YAML::Node& node, std::string_view name) {
  const std::optional<std::uint64_t> number = parse_address(word_of(node));
  require(number.has_value(), "{}: '{}' is not a whole number from 0 up", name, node.Scalar());
  return *number;
}

YamlFields values_by_path(const YAML::Node& root) {
  // Aliases can make a small file a huge tree.
  constexpr std::size_t kMostValues = 100'000, kLongestKey = 256;
  YamlFields values;
  std::deque<std::pair<std::string, YAML::Node>> nodes = {{"", root}};
  for (std::size_t next = 0; next < nodes.size() && nodes.size() < kMostValues; ++next) {
    const auto& [path, node] = nodes[next];
    if (node.IsScalar()) values.emplace(path.substr(1), node);
    if (std::ranges::count(path, '.') >= 5) continue;
    std::size_t index = 0;
    for (const auto& entry : node) {
      if (node.IsMap() && entry.first.Scalar().size() > kLongestKey) continue;
      node.IsMap() ? nodes.emplace_back(path + "." + word_of(entry.first), entry.second)
                   : nodes.emplace_back(fmt::format("{}.{}", path, index++), entry);
    }
  }
  return values;
}

void check_format(const YamlFields& fields) {
  const std::string format = fields.contains("format") ? fields.at("format").Scalar() : "1";
  require(format == "1", "format '{}' is not one that this version reads; it reads 1", format);
}

std::string place_of(const std::string& file, const YAML::Node& node) {
  return fmt::format("{}:{}", file, node.Mark().line + 1);
}

}  // namespace tvp
