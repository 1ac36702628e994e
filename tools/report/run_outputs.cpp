#include "tools/report/run_outputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "runtime/workload/npy.h"
#include "support/text.h"
#include "tools/report/table.h"

namespace tvp {
namespace {

constexpr std::int64_t kValuesShown = 6;

// A tensor's name may hold anything, and may not lead out of the folder.
// `taken` has each name so far, in lower case, and the last number that was tried after it.
std::string file_name_for(const std::string& tensor, std::map<std::string, int>& taken) {
  constexpr std::size_t kLongest = 120;
  std::string stem = tensor.empty() ? "_" : tensor.substr(0, kLongest);
  for (char& letter : stem) {
    const bool is_inner_mark = &letter != stem.data() && (letter == '.' || letter == '-');
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && !is_inner_mark) letter = '_';
  }
  std::string name = stem;
  while (!taken.emplace(lower_case(name), 1).second)
    name = fmt::format("{}_{}", stem, ++taken.at(lower_case(stem)));
  return name + ".npy";
}

}  // namespace

void reserve_outputs(const std::string& folder, const std::vector<std::string>& names) {
  if (folder.empty()) return;
  std::map<std::string, int> taken;
  for (const std::string& name : names)
    reserve_output(std::filesystem::path(folder) / file_name_for(name, taken));
}

std::vector<std::string> stage_outputs(const std::string& folder,
                                       const std::vector<std::string>& names,
                                       const std::vector<Tensor>& tensors, OutputFiles& files) {
  std::vector<std::string> paths;
  std::map<std::string, int> taken;
  for (std::size_t i = 0; !folder.empty() && i < tensors.size(); ++i) {
    paths.push_back(std::filesystem::path(folder) / file_name_for(names[i], taken));
    files.add(paths.back(), [&](std::ostream& out) { write_npy(tensors[i], out); });
  }
  return paths;
}

Json output_json(const std::string& name, const std::string* file, const Shape& shape,
                 ElementType type) {
  return {{"name", name},
          {"file", file == nullptr ? Json() : Json(*file)},
          {"shape", shape},
          {"dtype", name_of(type)}};
}

std::string outputs_text(const std::vector<std::string>& names, const std::vector<Tensor>& tensors,
                         const std::vector<std::string>& paths) {
  TextRows rows = {{"output", "type", "values", paths.empty() ? "" : "file"}};
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    const std::int64_t count = element_count(tensor.shape);
    const std::int64_t shown = std::min(count, kValuesShown);
    const Tensor first = {tensor.type, {shown}, tensor.bytes};
    const std::string values = is_float(tensor.type) || tensor.type == ElementType::kU64
                                   ? fmt::format("{:.5g}", fmt::join(first.reals(), " "))
                                   : fmt::to_string(fmt::join(first.integers(), " "));
    rows.push_back({names[i], fmt::format("{}{}", name_of(tensor.type), to_string(tensor.shape)),
                    values + (shown < count ? " ..." : ""), paths.empty() ? "" : paths[i]});
  }
  return tensors.empty() ? "" : "\n" + format_table(rows, "llll");
}

void add_ecc_notes(const EccCounts& ecc, std::span<const PlannedFault> faults, Cycles cycles,
                   std::vector<std::string>& notes) {
  if (ecc.undetected > 0)
    notes.push_back(
        fmt::format("{} wrong words were read as good, so the outputs may be wrong; the chip "
                    "itself cannot know this",
                    ecc.undetected));
  if (ecc.uncorrectable > 0)
    notes.emplace_back("uncorrectable errors were detected, in data that nothing used");
  const auto late =
      std::ranges::count_if(faults, [&](const PlannedFault& fault) { return fault.at > cycles; });
  if (late > 0)
    notes.push_back(fmt::format("the run ended before the time of {} of the faults", late));
}

}  // namespace tvp
