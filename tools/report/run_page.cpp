#include <fmt/ranges.h>

#include "tools/report/json.h"
#include "tools/report/page.h"

namespace tvp {
namespace {

// These keep a page under 5 MB.
constexpr std::size_t kMostPageLayers = 2500;
constexpr std::size_t kLongestPageName = 120;

}  // namespace

Json run_page_data(const RunReport& report, const Json& run) {
  Json data;
  for (const char* field : {"platform", "set", "workload", "precision", "cycles", "seconds",
                            "energy_joules", "energy", "area_mm2", "notes", "error"}) {
    if (run.contains(field)) data[field] = run[field];
  }
  const auto chips = static_cast<double>(report.chips());
  data["peak_flops"] = chips * report.platform.peak_flops(report.program.layers.empty()
                                                              ? ProductMode::kBf16
                                                              : report.program.layers[0].mode);
  data["hbm_bytes_per_second"] = chips * static_cast<double>(report.platform.chip.hbm.bandwidth());

  const Json& layers = run["layers"];
  std::vector<Cycles> longest;
  for (const Json& layer : layers) longest.push_back(layer["cycles"]);
  std::ranges::sort(longest, std::greater());
  const Cycles least = longest.size() > kMostPageLayers ? longest[kMostPageLayers - 1] : 0;
  data["layers"] = Json::array();
  data["layer_count"] = layers.size();
  std::map<std::string, double> totals;
  std::map<std::string, Cycles> time;
  Cycles start = 0;
  for (Json layer : layers) {
    for (const char* field : {"macs", "hbm_bytes"}) totals[field] += layer[field].get<double>();
    for (const auto& [activity, cycles] : layer["time"].items())
      time[activity] += cycles.get<Cycles>();
    totals["cycles_at_peak"] += layer["utilisation"].get<double>() * layer["cycles"].get<double>();
    layer["start"] = std::exchange(start, start + layer["cycles"].get<Cycles>());
    layer["name"] = layer["name"].get<std::string>().substr(0, kLongestPageName);
    layer["operators"] =
        fmt::format("{}", fmt::join(layer["operators"].get<std::vector<std::string>>(), " "))
            .substr(0, kLongestPageName);
    if (layer["cycles"] >= least && data["layers"].size() < kMostPageLayers)
      data["layers"].push_back(std::move(layer));
  }
  data["totals"] = totals;
  data["time"] = time;
  if (!run.contains("slice")) return data;
  const Json& slice = run["slice"];
  data["slice"] = {
      {"shape", slice["shape"]}, {"topology", slice["topology"]}, {"links", Json::array()}};
  for (const Json& link : slice["links"])
    data["slice"]["links"].push_back(
        {link["chip"], link["port"],
         std::lround(1000 *
                     (link["utilisation"].is_number() ? link["utilisation"].get<double>() : 0))});
  return data;
}

}  // namespace tvp
