#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "support/csv.h"
#include "support/text.h"
#include "tools/report/gpu_report.h"
#include "tools/report/json.h"
#include "tools/report/table.h"

namespace tvp {
namespace {

constexpr std::size_t kLaunchesListed = 40, kLaunchesOnPage = 1000;

std::string as_percent(const Json& share) {
  return fmt::format("{:.1f}", 100 * share.get<double>());
}

std::string sizes_text(const Json& sizes) {
  std::vector<std::uint64_t> sides = sizes;
  while (sides.size() > 1 && sides.back() == 1) sides.pop_back();
  return fmt::to_string(fmt::join(sides, "x"));
}

// The largest first, without those below `least`.
std::string shares_text(const Json& shares, double least) {
  std::multimap<double, std::string, std::greater<>> sorted;
  for (const auto& [name, share] : shares.items()) {
    if (share.is_number() && share >= least)
      sorted.emplace(share, fmt::format("{} {}%", replaced(name, "_", " "), as_percent(share)));
  }
  std::vector<std::string> parts;
  for (const auto& [share, text] : sorted) parts.push_back(text);
  return parts.empty() ? "-" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string gpu_run_text(const Json& run) {
  TextRows launches = {{"kernel", "grid", "block", "registers", "occupancy %", "limited by",
                        "cycles", "use %", "DRAM KiB", "bound"}};
  double macs = 0, dram_bytes = 0;
  for (const Json& layer : run["layers"]) {
    const Json& own = layer["gpu"];
    macs += layer["macs"].get<double>();
    dram_bytes += layer["hbm_bytes"].get<double>();
    if (launches.size() > kLaunchesListed) continue;
    launches.push_back(
        {shortened(layer["name"], 32), sizes_text(own["grid"]), sizes_text(own["block"]),
         own["registers"].dump() +
             (own["spilled_registers"] > 0 ? "+" + own["spilled_registers"].dump() : ""),
         as_percent(own["occupancy"]), own["occupancy_limit"], grouped(layer["cycles"]),
         as_percent(layer["utilisation"]),
         grouped(ceil_div(layer["hbm_bytes"].get<std::uint64_t>(), kKiB)), layer["bound"]});
  }
  if (run["layers"].size() > 1)
    launches.push_back({fmt::format("all {}", run["layers"].size()), "", "", "", "", "",
                        grouped(run["cycles"]), "", "", ""});

  const Json& gpu = run["gpu"];
  const Json& host = run["host"];
  const double seconds = run["seconds"];
  TextRows lines = {
      {"chip", fmt::format("{}, {}, DRAM {}", with_prefix(seconds, "s"),
                           with_prefix(2 * macs / seconds, "OP/s"),
                           with_prefix(dram_bytes / seconds, "B/s"))},
      {"warps", fmt::format("{} instructions, {}% of lanes active, {} of {} branches diverge, "
                            "achieved occupancy {}%",
                            grouped(gpu["warp_instructions"]), as_percent(gpu["active_lanes"]),
                            grouped(gpu["divergent_branches"]), grouped(gpu["branches"]),
                            as_percent(gpu["achieved_occupancy"]))},
      {"cycles", shares_text(gpu["stalls"], 0.005)},
      {"pipes", shares_text(gpu["pipes"], 0.005)},
      {"memory",
       fmt::format("{} global accesses, {} sectors; {} shared accesses, {} bank conflicts",
                   grouped(gpu["global_accesses"]), grouped(gpu["sectors"]),
                   grouped(gpu["shared_accesses"]), grouped(gpu["bank_conflicts"]))},
      {"hits", shares_text(gpu["hit_rates"], 0)}};
  if (gpu["migrated_bytes"] > 0)
    lines.push_back(
        {"pages",
         fmt::format("{} faults, {} migrated, {} evicted", grouped(gpu["page_faults"]),
                     format_bytes(gpu["migrated_bytes"]), format_bytes(gpu["evicted_bytes"]))});
  if (const Json& ecc = run["ecc"]; ecc["planted"] > 0)
    lines.push_back(
        {"ecc",
         fmt::format("faults planted {}; words corrected {}, uncorrectable {}, undetected {}",
                     grouped(ecc["planted"]), grouped(ecc["corrected"]),
                     grouped(ecc["uncorrectable"]), grouped(ecc["undetected"]))});
  lines.push_back(
      {"power",
       fmt::format("{}, {} in all", with_prefix(run["energy_joules"].get<double>() / seconds, "W"),
                   with_prefix(run["energy_joules"], "J"))});
  lines.push_back(
      {"host",
       fmt::format("load {:.2f} s, compile {:.2f} s, simulate {:.2f} s, peak memory {}",
                   host["load_seconds"].get<double>(), host["compile_seconds"].get<double>(),
                   host["simulate_seconds"].get<double>(), format_bytes(host["peak_bytes"]))});
  return fmt::format("{} on {}{}\n\n{}\n{}", printable(run["workload"].get<std::string>()),
                     printable(run["platform"].get<std::string>()),
                     run["precision"].is_null() ? "" : ", " + run["precision"].get<std::string>(),
                     format_table(launches, "lllrrlrrrl"), format_table(lines, "ll"));
}

void write_launches_csv(const Json& run, std::ostream& out) {
  constexpr std::array kOwn = {"cycles",          "macs",         "utilisation", "hbm_read_bytes",
                               "hbm_write_bytes", "energy_joules"};
  constexpr std::array kOfGpu = {"registers",         "occupancy",          "achieved_occupancy",
                                 "warp_instructions", "divergent_branches", "bank_conflicts",
                                 "page_faults"};
  fmt::print(out, "kernel,bound,{},{}\n", fmt::join(kOwn, ","), fmt::join(kOfGpu, ","));
  for (const Json& layer : run["layers"]) {
    out << csv_text(layer["name"].get<std::string>()) << ',' << layer["bound"].get<std::string>();
    for (const char* column : kOwn) out << ',' << layer[column];
    for (const char* column : kOfGpu) out << ',' << layer["gpu"][column];
    out << '\n';
  }
}

Json gpu_page_data(const Platform& platform, const Json& run) {
  Json data = run;
  for (const char* field : {"units", "ecc", "host", "outputs", "hbm"}) data.erase(field);
  data["hbm_bytes_per_second"] = platform.chip.hbm.bandwidth();
  data["layer_count"] = run["layers"].size();
  Cycles start = 0;
  std::uint64_t dram_bytes = 0;
  for (Json& layer : data["layers"]) {
    layer["start"] = std::exchange(start, start + layer["cycles"].get<Cycles>());
    layer["name"] = shortened(layer["name"], 120);
    dram_bytes += layer["hbm_bytes"].get<std::uint64_t>();
  }
  data["hbm_bytes"] = dram_bytes;
  if (data["layers"].size() > kLaunchesOnPage)
    data["layers"].get_ref<Json::array_t&>().resize(kLaunchesOnPage);
  return data;
}

}  // namespace tvp
