#include "tools/report/comparison.h"

#include <fmt/ranges.h>

#include <cmath>
#include <deque>
#include <map>

#include "runtime/report/json.h"
#include "runtime/report/table.h"
#include "support/files.h"
#include "support/input_error.h"

namespace tvp {
namespace {

struct SavedLayer {
  std::string name, bound;
  double seconds = 0, macs = 0, hbm_bytes = 0;
  std::uint64_t cycles = 0;
  std::map<std::string, double> time;  // in seconds
};

struct SavedRun {
  Json summary;
  double hertz = 0;
  std::vector<SavedLayer> layers;
};

SavedRun read_saved_run(const std::string& file) {
  constexpr int kDeepestResult = 16;
  const SharedBytes bytes = map_file(file);
  const auto* text = reinterpret_cast<const char*>(bytes.data());
  try {
    const auto json = nlohmann::json::parse(text, text + bytes.size(), [&](int depth, auto, auto&) {
      require(depth <= kDeepestResult, "{}: it nests too deeply to be a result", file);
      return true;
    });
    require(json.contains("schema") && json.contains("layers"),
            "{}: it is not a result of 'run --json'", file);
    require(json["schema"] == 1, "{}: it has schema {}, and this version reads 1", file,
            json["schema"].dump());
    require(!json.contains("error"), "{}: that run failed", file);
    SavedRun run = {{{"file", file},
                     {"platform", json.at("platform").get<std::string>()},
                     {"set", json.value("set", std::vector<std::string>())},
                     {"workload", json.value("workload", "")},
                     {"cycles", json.at("cycles").get<std::uint64_t>()},
                     {"seconds", json.at("seconds").get<double>()},
                     {"energy_joules", json.value("energy_joules", 0.0)}},
                    std::round(json["cycles"].get<double>() / json["seconds"].get<double>()),
                    {}};
    require(run.hertz > 0 && std::isfinite(run.hertz), "{}: that run took no time", file);
    for (const nlohmann::json& entry : json["layers"]) {
      SavedLayer& layer = run.layers.emplace_back(SavedLayer{
          entry.at("name"), entry.at("bound"), entry.at("cycles").get<double>() / run.hertz,
          entry.at("macs"), entry.at("hbm_bytes"), entry.at("cycles"),
          entry.value("time", std::map<std::string, double>())});
      for (auto& [activity, amount] : layer.time) amount /= run.hertz;
    }
    return run;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}: it is not a result of 'run --json': {}", file, error.what());
  }
}

std::string signed_time(double seconds) {
  return (seconds < 0 ? "-" : "+") + with_prefix(std::abs(seconds), "s");
}

std::vector<std::string> reasons_for(const SavedLayer& a, const SavedLayer& b) {
  if (a.cycles == b.cycles)
    return a.seconds == b.seconds ? std::vector<std::string>()
                                  : std::vector<std::string>{"the clock"};
  std::map<std::string, double> changes = b.time;
  for (const auto& [activity, seconds] : a.time) changes[activity] -= seconds;
  std::multimap<double, std::string, std::greater<>> by_size;
  for (const auto& [activity, change] : changes) {
    const std::string what = activity == "busy"     ? "computing"
                             : activity == "start"  ? "starting"
                             : activity == "finish" ? "finishing"
                                                    : "waiting for " + activity;
    by_size.emplace(std::abs(change), fmt::format("{} {}", what, signed_time(change)));
  }
  std::vector<std::string> reasons;
  for (const auto& [size, reason] : by_size) {
    if (size >= by_size.begin()->first / 4 && reasons.size() < 2) reasons.push_back(reason);
  }
  for (const auto& [what, before, after] : {std::tuple("multiply-adds", a.macs, b.macs),
                                            std::tuple("HBM bytes", a.hbm_bytes, b.hbm_bytes)}) {
    if (std::abs(after - before) > 0.02 * before)
      reasons.push_back(before == 0 ? fmt::format("{} from none", what)
                                    : fmt::format("{} x{:.3g}", what, after / before));
  }
  if (a.bound != b.bound) reasons.push_back(fmt::format("bound {} to {}", a.bound, b.bound));
  return reasons;
}

}  // namespace

// Layers are matched by name, and those of one name in their order.
Json compare_runs(const std::string& first, const std::string& second) {
  const SavedRun a = read_saved_run(first), b = read_saved_run(second);
  std::map<std::string, std::deque<const SavedLayer*>> unmatched;
  for (const SavedLayer& layer : b.layers) unmatched[layer.name].push_back(&layer);
  std::vector<Json> layers;
  const auto add = [&](const SavedLayer* before, const SavedLayer* after) {
    const std::vector<std::string> why = before == nullptr  ? std::vector<std::string>{"only in B"}
                                         : after == nullptr ? std::vector<std::string>{"only in A"}
                                                            : reasons_for(*before, *after);
    if (why.empty()) return;
    layers.push_back({{"name", (before != nullptr ? before : after)->name},
                      {"a_cycles", before != nullptr ? Json(before->cycles) : Json()},
                      {"b_cycles", after != nullptr ? Json(after->cycles) : Json()},
                      {"change_seconds", (after != nullptr ? after->seconds : 0) -
                                             (before != nullptr ? before->seconds : 0)},
                      {"why", why}});
  };
  for (const SavedLayer& layer : a.layers) {
    std::deque<const SavedLayer*>& same = unmatched[layer.name];
    add(&layer, same.empty() ? nullptr : same.front());
    if (!same.empty()) same.pop_front();
  }
  for (const auto& [name, rest] : unmatched) {
    for (const SavedLayer* layer : rest) add(nullptr, layer);
  }
  std::ranges::stable_sort(layers, std::greater(), [](const Json& layer) {
    return std::abs(layer["change_seconds"].get<double>());
  });
  return {{"a", a.summary}, {"b", b.summary}, {"layers", layers}};
}

std::string comparison_text(const Json& comparison) {
  constexpr std::size_t kLayersShown = 20;
  const auto words = [](const Json& list, std::string_view between) {
    return fmt::format("{}", fmt::join(list.get<std::vector<std::string>>(), between));
  };
  const auto cycles = [](const Json& count) { return count.is_null() ? "-" : grouped(count); };
  TextRows runs = {{"", "workload", "platform", "cycles", "time", "energy"}};
  for (const auto& [letter, run] :
       {std::pair("A", comparison["a"]), std::pair("B", comparison["b"])})
    runs.push_back(
        {letter, run["workload"],
         fmt::format("{} {}", run["platform"].get<std::string>(), words(run["set"], " ")),
         cycles(run["cycles"]), with_prefix(run["seconds"], "s"),
         with_prefix(run["energy_joules"], "J")});
  const Json& layers = comparison["layers"];
  const std::string head = fmt::format(
      "{}\nB takes {:.3g} times as long as A. Layers that changed: {}\n",
      format_table(runs, "lllrrr"),
      comparison["b"]["seconds"].get<double>() / comparison["a"]["seconds"].get<double>(),
      layers.size());
  TextRows rows = {{"layer", "A cycles", "B cycles", "change", "why"}};
  for (std::size_t i = 0; i < std::min(layers.size(), kLayersShown); ++i)
    rows.push_back({shortened(layers[i]["name"], 32), cycles(layers[i]["a_cycles"]),
                    cycles(layers[i]["b_cycles"]), signed_time(layers[i]["change_seconds"]),
                    words(layers[i]["why"], "; ")});
  return head + (layers.empty() ? "" : "\n" + format_table(rows, "lrrrl")) +
         (layers.size() > kLayersShown ? "--json lists the smaller changes too.\n" : "");
}

}  // namespace tvp
