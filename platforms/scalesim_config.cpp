#include "platforms/scalesim_config.h"

#include <algorithm>
#include <map>

#include "support/input_error.h"
#include "support/line_reader.h"
#include "support/text.h"

namespace tvp {
namespace {

// Keys are unique across the sections, so those do not matter.
class IniFile {
 public:
  explicit IniFile(const std::filesystem::path& path) : name_(path.string()) {
    LineReader lines(path, 4096);
    while (const std::optional<std::string_view> typed = lines.next()) {
      require(lines.bytes_read() <= 1 << 20, "{}: a configuration may take 1 MiB", name_);
      const std::string line =
          replaced(typed->substr(0, typed->find_first_of("#;")), "\u00A0", " ");
      const std::size_t mark = line.find_first_of(":=");
      if (mark == std::string::npos) {
        // A section, or a title above the first.
        has_section_ = has_section_ || trimmed(line).starts_with('[');
        require(!has_section_ || trimmed(line).empty() || trimmed(line).starts_with('['),
                "{}: write it as 'Key: value'", lines.place());
        continue;
      }
      const std::string key(trimmed(line.substr(0, mark)));
      const Setting setting = {key, lower_case(trimmed(line.substr(mark + 1))), lines.place()};
      require(settings_.emplace(lower_case(key), setting).second, "{}: {} is set twice",
              lines.place(), key);
    }
  }

  // Keys that we have no use for are passed over, but a misspelt one must not be.
  const Setting* find(std::string_view key) const {
    const std::string wanted = lower_case(key);
    if (settings_.contains(wanted)) return &settings_.at(wanted);
    for (const auto& [typed, setting] : settings_)
      require(edit_distance(typed, wanted) > 2, "{}: unknown key '{}'; the nearest is '{}'",
              setting.place, setting.key, key);
    return nullptr;
  }

  const Setting& at(std::string_view key) const {
    require(settings_.contains(lower_case(key)), "{}: {} is missing", name_, key);
    return settings_.at(lower_case(key));
  }

  // The first of a list.
  std::int64_t count(std::string_view key, std::int64_t highest) const {
    const Setting& setting = at(key);
    require(setting.value.find(",0") == std::string::npos,
            "{}: write {} without a mark for thousands", setting.place, key);
    const std::int64_t number =
        parse_integer(trimmed(setting.value.substr(
                          0, key == "Bandwidth" ? setting.value.find(',') : std::string::npos)))
            .value_or(0);
    require(number >= 1 && number <= highest, "{}: {} takes a whole number from 1 to {}, not '{}'",
            setting.place, key, highest, setting.value);
    return number;
  }

 private:
  std::string name_;
  bool has_section_ = false;
  std::map<std::string, Setting> settings_;
};

}  // namespace

bool is_scalesim_config(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".cfg";
}

// SCALE-Sim counts in words. Here an operand takes two bytes, and a sum four.
std::vector<Setting> read_scalesim_config(const std::filesystem::path& path) {
  const IniFile file(path);
  for (const char* key :
       {"SparsitySupport", "IfmapCustomLayout", "FilterCustomLayout", "UseRamulatorTrace"}) {
    const Setting* setting = file.find(key);
    if (setting != nullptr && setting->value != "false" && setting->value != "no" &&
        setting->value != "0")
      throw InputError("{}: {} is not modelled; set it to false", setting->place, key);
  }
  constexpr std::int64_t kMostKib = 1 << 30;
  const std::int64_t kib = 2 * file.count("IfmapSramSzkB", kMostKib) +
                           2 * file.count("FilterSramSzkB", kMostKib) +
                           4 * file.count("OfmapSramSzkB", kMostKib);
  std::vector<Setting> settings = {
      {"mxu.rows", std::to_string(file.count("ArrayHeight", 1024)), file.at("ArrayHeight").place},
      {"mxu.cols", std::to_string(file.count("ArrayWidth", 1024)), file.at("ArrayWidth").place},
      {"mxu.dataflow", file.at("Dataflow").value, file.at("Dataflow").place},
      {"vmem.size", fmt::format("{}KiB", std::clamp<std::int64_t>(kib, 256, 1 << 20)),
       file.at("IfmapSramSzkB").place}};
  const Setting* mode = file.find("InterfaceBandwidth");
  if (mode == nullptr || mode->value == "calc") return settings;
  require(mode->value == "user", "{}: InterfaceBandwidth is CALC or USER, not '{}'", mode->place,
          mode->value);
  // One memory stands for the three interfaces, at the preset's clock of 1 GHz.
  settings.push_back({"hbm.stack_bandwidth",
                      fmt::format("{}GB/s", (2 + 2 + 4) * file.count("Bandwidth", 100'000)),
                      file.at("Bandwidth").place});
  return settings;
}

}  // namespace tvp
