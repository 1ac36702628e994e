#include "platforms/scalesim_config.h"

#include <ini.h>

#include <algorithm>
#include <map>

#include "support/input_error.h"
#include "support/line_reader.h"
#include "support/text.h"

namespace tvp {
namespace {

// Every key of SCALE-Sim's versions 1 to 3, whether we have a use for it or not.
void require_known(const Setting& setting) {
  static const std::vector<std::string> known = split(
      "run_name ArrayHeight ArrayWidth Dataflow IfmapSramSzkB FilterSramSzkB OfmapSramSzkB "
      "IfmapSramSz FilterSramSz OfmapSramSz IfmapOffset FilterOffset OfmapOffset Bandwidth "
      "InterfaceBandwidth MemoryBanks OnChipMemoryBanks OnChipMemoryBankPorts ReadRequestBuffer "
      "WriteRequestBuffer IfmapCustomLayout IfmapSRAMBankBandwidth IfmapSRAMBankNum "
      "IfmapSRAMBankPort FilterCustomLayout FilterSRAMBankBandwidth FilterSRAMBankNum "
      "FilterSRAMBankPort SparsitySupport SparseRep OptimizedMapping BlockSize "
      "RandomNumberGeneratorSeed UseRamulatorTrace TimeLinearModel TopologyCsvLoc LayoutCsvLoc",
      ' ');
  const auto is_it = [&](const std::string& key) {
    return lower_case(key) == lower_case(setting.key);
  };
  if (setting.key.empty() || std::ranges::any_of(known, is_it)) return;
  throw InputError("{}: unknown key '{}'; the nearest is '{}'", setting.place, setting.key,
                   nearest_name(setting.key, known));
}

// Keys are unique across the sections, so those do not matter.
class IniFile {
 public:
  explicit IniFile(const std::filesystem::path& path) : name_(path.string()) {
    constexpr int kLongestIniLine = 4096;
    // Debian's inih takes its options as variables. An indented key continues no value here.
    static std::string comment_marks = "#;";
    ini_inline_comment_prefixes = comment_marks.data();
    ini_allow_multiline = false;
    ini_max_line = kLongestIniLine + 3;
    LineReader lines(path, kLongestIniLine);
    bool has_section = false;
    // A line at a time, since inih tells its handler no line numbers.
    while (const std::optional<std::string_view> typed = lines.next()) {
      require(lines.bytes_read() <= 1 << 20, "{}: a configuration may take 1 MiB", name_);
      const std::string line = replaced(*typed, "\u00A0", " ");
      Setting setting = {"", "", lines.place()};
      const bool is_ini = ini_parse_string(line.c_str(), keep, &setting) == 0;
      has_section = has_section || trimmed(line).starts_with('[');
      // What is above the first section may be a title.
      require(is_ini || !has_section, "{}: write it as 'Key: value'", setting.place);
      if (has_section) in_sections_.push_back(setting);
      require(setting.key.empty() || settings_.emplace(lower_case(setting.key), setting).second,
              "{}: {} is set twice", setting.place, setting.key);
    }
  }

  const Setting* find(std::string_view key) const {
    const auto found = settings_.find(lower_case(key));
    return found == settings_.end() ? nullptr : &found->second;
  }

  void refuse_unknown_keys() const { std::ranges::for_each(in_sections_, require_known); }

  const Setting& at(std::string_view key) const {
    require(settings_.contains(lower_case(key)), "{}: {} is missing", name_, key);
    return settings_.at(lower_case(key));
  }

  std::int64_t count(std::string_view key, std::int64_t highest) const {
    const Setting& setting = at(key);
    require(setting.value.find(",0") == std::string::npos,
            "{}: write {} without a mark for thousands", setting.place, key);
    // Bandwidth may be a list, with an entry for each memory bank.
    const std::vector<std::string_view> list = words_of(setting.value, ", ");
    const bool is_repeated = key == "Bandwidth" && !list.empty() &&
                             std::ranges::count(list, list[0]) == std::ssize(list);
    const std::int64_t number = parse_integer(is_repeated ? list[0] : setting.value).value_or(0);
    require(number >= 1 && number <= highest,
            "{}: {} takes one whole number from 1 to {}, not '{}'", setting.place, key, highest,
            setting.value);
    return number;
  }

 private:
  static int keep(void* setting, const char* /*section*/, const char* key, const char* value) {
    static_cast<Setting*>(setting)->key = key;
    static_cast<Setting*>(setting)->value = lower_case(value);
    return 1;
  }

  std::string name_;
  std::map<std::string, Setting> settings_;
  std::vector<Setting> in_sections_;
};

void refuse_unmodelled(const IniFile& file) {
  constexpr std::array<std::string_view, 4> kOff = {"false", "no", "off", "0"};
  for (const char* key :
       {"SparsitySupport", "IfmapCustomLayout", "FilterCustomLayout", "UseRamulatorTrace"}) {
    if (const Setting* setting = file.find(key))
      require(std::ranges::count(kOff, setting->value) > 0,
              "{}: {} is not modelled; set it to false", setting->place, key);
  }
  for (const char* key : {"MemoryBanks", "OnChipMemoryBanks"}) {
    if (const Setting* setting = file.find(key))
      require(parse_integer(setting->value) == 1, "{}: {} is not modelled; set it to 1",
              setting->place, key);
  }
}

}  // namespace

bool is_scalesim_config(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".cfg";
}

// SCALE-Sim counts in words. Here an operand takes two bytes, and a sum four.
std::vector<Setting> read_scalesim_config(const std::filesystem::path& path) {
  const IniFile file(path);
  refuse_unmodelled(file);
  constexpr std::int64_t kMostKib = 1 << 30;
  const std::int64_t kib = 2 * file.count("IfmapSramSzkB", kMostKib) +
                           2 * file.count("FilterSramSzkB", kMostKib) +
                           4 * file.count("OfmapSramSzkB", kMostKib);
  require(kib >= 256 && kib <= 1 << 20,
          "{}: IfmapSramSzkB, FilterSramSzkB and OfmapSramSzkB make a VMEM of {} KiB, at two bytes "
          "an operand and four a sum; it must have 256 KiB to 1 GiB",
          file.at("IfmapSramSzkB").place, kib);
  std::vector<Setting> settings = {
      {"mxu.rows", std::to_string(file.count("ArrayHeight", 1024)), file.at("ArrayHeight").place},
      {"mxu.cols", std::to_string(file.count("ArrayWidth", 1024)), file.at("ArrayWidth").place},
      {"mxu.dataflow", file.at("Dataflow").value, file.at("Dataflow").place},
      {"vmem.size", fmt::format("{}KiB", kib), file.at("IfmapSramSzkB").place}};
  file.refuse_unknown_keys();
  const Setting* mode = file.find("InterfaceBandwidth");
  if (mode == nullptr || mode->value == "calc") return settings;
  require(mode->value == "user", "{}: InterfaceBandwidth is CALC or USER, not '{}'", mode->place,
          mode->value);
  // SCALE-Sim 3 has a key for each operand's interface. Before it, Bandwidth was for all three.
  const auto words = [&](const char* key) {
    return file.count(file.find(key) != nullptr ? key : "Bandwidth", 100'000);
  };
  const std::int64_t bytes_per_cycle = 2 * words("IfmapSRAMBankBandwidth") +
                                       2 * words("FilterSRAMBankBandwidth") +
                                       4 * words("Bandwidth");
  // One memory stands for the three interfaces, at the preset's clock of 1 GHz.
  settings.push_back(
      {"hbm.stack_bandwidth", fmt::format("{}GB/s", bytes_per_cycle), file.at("Bandwidth").place});
  return settings;
}

}  // namespace tvp
