#include "testbench/code_coverage.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "support/files.h"
#include "support/text.h"

namespace tvp::cosim {

std::vector<CoverageGroup> code_coverage_of(Design& design) {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "coverage.dat";
  design.write_coverage(path);

  // A line is C '<1>key<2>value<1>key<2>value...' count.
  std::map<std::string, std::map<std::string, bool>> is_hit;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t end = line.rfind("' ");
    if (!line.starts_with("C '") || end == std::string::npos) continue;
    std::map<std::string, std::string> fields;
    for (const std::string& field : split(line.substr(0, end), '\1')) {
      const std::vector<std::string> parts = split(field, '\2');
      fields[parts.front()] = parts.back();
    }
    const std::string source = std::filesystem::path(fields["f"]).filename();
    bool& hit = fields["page"].starts_with("v_toggle")
                    ? is_hit["toggle"][fmt::format("{} {}", source, fields["o"])]
                    : is_hit["line"][fmt::format("{}:{}:{} {}", source, fields["l"], fields["n"],
                                                 fields["o"])];
    hit = hit || line.substr(end + 2) != "0";
  }

  std::vector<CoverageGroup> groups;
  for (const auto& [kind, points] : is_hit) {
    groups.push_back({kind, points.size(), {}});
    for (const auto& [point, hit] : points) {
      if (!hit) groups.back().missed.push_back(point);
    }
  }
  return groups;
}

}  // namespace tvp::cosim
