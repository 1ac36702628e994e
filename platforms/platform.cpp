#include "platforms/platform.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "platforms/keys.h"
#include "platforms/presets.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormat = "1";
constexpr std::size_t kLargestFile = kMiB;
constexpr std::size_t kLongestChain = 16;
constexpr std::size_t kMostProblems = 20;
constexpr std::array kMarks = {"published", "measured", "derived", "assumed"};
constexpr std::array kFileKeys = {"format", "extends", "description", "unmodelled"};

std::string name_of(const YAML::Node& key) { return lower_case(trimmed(key.Scalar())); }

// What editors and pasting leave, and YAML refuses. Every line keeps its number.
std::string tidied(std::string text) {
  if (text.find('\0') != std::string::npos) return text;  // UTF-16, which yaml-cpp decodes
  constexpr std::array<std::array<std::string_view, 2>, 5> kChanges = {
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\xC2\xA0", " "}, {"\t", "        "}, {"```", "#"}}};
  for (const auto& [from, to] : kChanges) text = replaced(text, from, to);
  return text;
}

class Loader {
 public:
  Loader() : keys_(keys_of(platform_)) {}

  // `folder` is where a relative path starts.
  void load(const std::string& name, const fs::path& folder) {
    const auto preset = preset_texts().find(lower_case(name));
    if (preset != preset_texts().end())
      return read(preset->first, std::string(preset->second), {}, true);

    const fs::path path = folder / name;
    std::error_code error;
    require(fs::exists(path, error),
            "'{}' is neither a file nor a preset; the nearest preset is {}, of: {}", path.string(),
            nearest_name(name, preset_names()), fmt::join(preset_names(), ", "));
    const SharedBytes bytes = map_file(path);
    require(bytes.size() <= kLargestFile, "{}: a platform file may take at most {}", path.string(),
            format_bytes(kLargestFile));
    require(chain_.insert(fs::canonical(path)).second, "{} extends itself", path.string());
    require(chain_.size() <= kLongestChain, "more than {} files extend each other", kLongestChain);
    read(path.string(), std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
         path.parent_path(), false);
  }

  void override(const std::string& assignment) {
    const std::string place = "--set " + assignment;
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) return report(place, "write it as KEY=VALUE");
    set(lower_case(trimmed(assignment.substr(0, equals))), assignment.substr(equals + 1),
        {"", "", place});
  }

  Platform finish(const std::string& name) {
    const HbmConfig& hbm = platform_.chip.hbm;
    if (problems_.empty() && hbm.page % hbm.burst != 0) {
      report(platform_.provenance["hbm.page"].place,
             fmt::format("hbm.page must be a multiple of hbm.burst (set at {})",
                         platform_.provenance["hbm.burst"].place));
    }
    const MxuConfig& mxu = platform_.chip.mxu;
    if (problems_.empty() && mxu.rows % mxu.numerics.products_per_rounding != 0) {
      report(platform_.provenance["mxu.numerics.products_per_rounding"].place,
             fmt::format("mxu.numerics.products_per_rounding must divide mxu.rows, which is {}",
                         mxu.rows));
    }
    throw_problems();

    platform_.name = preset_texts().contains(lower_case(name)) ? lower_case(name)
                                                               : fs::path(name).stem().string();
    return platform_;
  }

 private:
  void throw_problems() const { require(problems_.empty(), "{}", fmt::join(problems_, "\n")); }

  void report(const std::string& place, const std::string& problem) {
    problems_.push_back(fmt::format("{}: {}", place, problem));
    if (problems_.size() >= kMostProblems) throw_problems();
  }

  static YAML::Node parse(const std::string& file, const std::string& text) {
    try {
      // A second document would be a stray "---", which hides the keys after it.
      YAML::Node root = YAML::Load(text);
      require(root.IsMap(), "{}: a platform file is a list of 'key: value' lines", file);
      const std::vector<YAML::Node> documents = YAML::LoadAll(text);
      require(documents.size() == 1 || documents[1].IsNull(),
              "{}:{}: a second YAML document starts here", file, documents.back().Mark().line + 1);
      return root;
    } catch (const YAML::Exception& error) {
      throw InputError("{}:{}: not valid YAML: {}", file, error.mark.line + 1, error.msg);
    }
  }

  void read(const std::string& file, const std::string& text, const fs::path& folder,
            bool is_preset) {
    const YAML::Node root = parse(file, tidied(text));
    const auto place = [&](const YAML::Node& node) {
      return fmt::format("{}:{}", file, node.Mark().line + 1);
    };
    std::map<std::string, YAML::Node> top;
    for (const auto& entry : root) top.emplace(name_of(entry.first), entry.second);

    if (!top.contains("format")) {
      report(file + ":1", fmt::format("'format: {}' is missing", kFormat));
    } else {
      require(top["format"].Scalar() == kFormat,
              "{}: format '{}' is not one that this version reads; it reads {}",
              place(top["format"]), top["format"].Scalar(), kFormat);
    }
    if (top.contains("extends")) {
      require(top["extends"].IsScalar(), "{}: extends takes one preset or file",
              place(top["extends"]));
      in_context(place(top["extends"]), [&] { load(top["extends"].Scalar(), folder); });
    } else if (!is_preset) {
      load(std::string(kDefaultPlatform), {});
    }
    platform_.description = top.contains("description") ? top["description"].Scalar() : "";
    if (top.contains("unmodelled")) {
      if (!top["unmodelled"].IsSequence())
        report(place(top["unmodelled"]), "unmodelled takes a list");
      platform_.unmodelled.clear();
      for (std::size_t i = 0; top["unmodelled"].IsSequence() && i < top["unmodelled"].size(); ++i) {
        platform_.unmodelled.push_back(top["unmodelled"][i].Scalar());
      }
    }
    std::set<std::string> seen;
    read_section(file, root, "", seen);
    for (auto& [key, provenance] : platform_.provenance)
      provenance.is_preset = provenance.is_preset || is_preset;
  }

  void read_section(const std::string& file, const YAML::Node& section, const std::string& prefix,
                    std::set<std::string>& seen) {
    for (const auto& entry : section) {
      const std::string name = prefix + name_of(entry.first);
      const std::string place = fmt::format("{}:{}", file, entry.first.Mark().line + 1);
      const bool is_section = std::ranges::any_of(
          keys_, [&](const Key& key) { return key.name.starts_with(name + "."); });
      if (is_section && (entry.second.IsMap() || entry.second.IsNull())) {
        read_section(file, entry.second, name + ".", seen);
      } else if (!seen.insert(name).second) {
        report(place, fmt::format("'{}' is set twice", name));
      } else if (std::ranges::count(kFileKeys, name) == 0) {
        read_value(name, entry.second, place);
      }
    }
  }

  // Either `key: value` or `key: {value: ..., published: source}`.
  void read_value(const std::string& name, const YAML::Node& node, const std::string& place) {
    Provenance provenance = {"", "", place};
    std::string text = node.Scalar();
    if (node.IsMap() && find(name) != nullptr) {
      for (const auto& entry : node) {
        const std::string field = name_of(entry.first);
        if (field == "value") {
          text = entry.second.Scalar();
        } else if (std::ranges::count(kMarks, field) > 0) {
          provenance = {field, entry.second.Scalar(), place};
        } else {
          report(place, fmt::format("{}: '{}' is neither value nor one of {}", name, field,
                                    fmt::join(kMarks, ", ")));
        }
      }
    }
    const bool is_unknown_section = node.IsMap() && node.size() > 0 && find(name) == nullptr;
    set(is_unknown_section ? name + "." + name_of(node.begin()->first) : name, text, provenance);
  }

  const Key* find(const std::string& name) const {
    const auto key = std::ranges::find(keys_, name, &Key::name);
    return key == keys_.end() ? nullptr : &*key;
  }

  void set(const std::string& name, const std::string& text, const Provenance& provenance) {
    const Key* key = find(name);
    if (key == nullptr) {
      std::vector<std::string> names(kFileKeys.begin(), kFileKeys.end());
      for (const Key& known : keys_) names.emplace_back(known.name);
      return report(provenance.place, fmt::format("unknown key '{}'; the nearest is '{}'", name,
                                                  nearest_name(name, names)));
    }
    try {
      require(!trimmed(text).empty(), "it needs one value: {}", key->legal_values());
      key->set(text);
      platform_.provenance[name] = provenance;
    } catch (const InputError& error) {
      report(provenance.place, fmt::format("{}: {}", name, error.what()));
    }
  }

  Platform platform_;
  std::vector<Key> keys_;
  std::set<fs::path> chain_;
  std::vector<std::string> problems_;
};

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& [name, text] : preset_texts()) names.push_back(name);
  return names;
}

Platform load_platform(const std::string& name_or_file, const std::vector<std::string>& overrides) {
  Loader loader;
  loader.load(name_or_file, {});
  for (const std::string& assignment : overrides) loader.override(assignment);
  return loader.finish(name_or_file);
}

}  // namespace tvp
