#include "runtime/run/output_tensors.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "runtime/files/npy.h"
#include "support/text.h"

namespace tvp {
namespace {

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

}  // namespace tvp
