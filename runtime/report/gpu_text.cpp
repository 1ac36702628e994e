#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "runtime/report/gpu_report.h"
#include "runtime/report/json.h"
#include "runtime/report/table.h"
#include "support/csv.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kLaunchesListed = 40;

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

std::string gpu_table(const Report& report) {
  TextRows rows = {{"kernel", "grid", "block", "registers", "occupancy %", "limited by", "cycles",
                    "use %", "DRAM KiB", "bound"}};
  for (const LayerReport& layer : report.layers) {
    if (rows.size() > kLaunchesListed) break;
    const Json& own = layer.gpu;
    rows.push_back(
        {shortened(layer.layer.name, 32), sizes_text(own["grid"]), sizes_text(own["block"]),
         own["registers"].dump() +
             (own["spilled_registers"] > 0 ? "+" + own["spilled_registers"].dump() : ""),
         as_percent(own["occupancy"]), own["occupancy_limit"], grouped(layer.cycles),
         as_percent(layer.utilisation), grouped(ceil_div(layer.hbm_bytes(), kKiB)), layer.bound});
  }
  if (report.layers.size() > 1)
    rows.push_back({fmt::format("all {}", report.layers.size()), "", "", "", "", "",
                    grouped(report.result.cycles), "", "", ""});
  return format_table(rows, "lllrrlrrrl");
}

TextRows gpu_lines(const Report& report) {
  double macs = 0, dram_bytes = 0;
  for (const LayerReport& layer : report.layers) {
    macs += static_cast<double>(layer.counters.macs);
    dram_bytes += static_cast<double>(layer.hbm_bytes());
  }
  const Json gpu = gpu_totals(report.result);
  const double seconds = report.result.seconds();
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
  return lines;
}

void write_gpu_csv(const Report& report, std::ostream& out) {
  constexpr std::array kOfGpu = {"registers",         "occupancy",          "achieved_occupancy",
                                 "warp_instructions", "divergent_branches", "bank_conflicts",
                                 "page_faults"};
  fmt::print(
      out, "kernel,bound,cycles,macs,utilisation,hbm_read_bytes,hbm_write_bytes,energy_joules,{}\n",
      fmt::join(kOfGpu, ","));
  for (const LayerReport& layer : report.layers) {
    fmt::print(out, "{},{},{},{},{},{},{},{}", csv_text(layer.layer.name), layer.bound,
               layer.cycles, layer.counters.macs, layer.utilisation, layer.counters.hbm_read_bytes,
               layer.counters.hbm_write_bytes, layer.joules);
    for (const char* column : kOfGpu) out << ',' << layer.gpu[column];
    out << '\n';
  }
}

}  // namespace tvp
