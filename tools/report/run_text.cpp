#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/tensor/view.h"
#include "support/text.h"
#include "tools/report/energy.h"
#include "tools/report/llm_report.h"
#include "tools/report/memory_report.h"
#include "tools/report/run_outputs.h"
#include "tools/report/run_report.h"
#include "tools/report/slice_report.h"
#include "tools/report/sparse_report.h"
#include "tools/report/table.h"

namespace tvp {
namespace {

constexpr std::size_t kNameWidth = 32;
constexpr std::size_t kOpsShown = 3;

std::string percent(double share) { return fmt::format("{:.1f}", 100 * share); }

std::string ops_of(const Layer& layer) {
  const std::size_t shown = std::min(layer.ops.size(), kOpsShown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i)
    text += (i == 0 ? "" : " ") + layer.ops[i].substr(layer.ops[i].rfind('.') + 1);
  return shown < layer.ops.size() ? fmt::format("{} +{}", text, layer.ops.size() - shown) : text;
}

std::string product_of(const Layer& layer) {
  if (layer.product.size() != 4) return "";
  const std::string one = fmt::to_string(fmt::join(part(layer.product, 1, 4), "x"));
  return layer.product[0] == 1 ? one : fmt::format("{}*{}", layer.product[0], one);
}

std::string energy_line(const RunReport& report) {
  const RunEnergy energy(report);
  if (energy.total() == 0) return "";
  return fmt::format("power {}, {} in all, {}% of it static\n",
                     with_prefix(energy.total() / report.seconds(), "W"),
                     with_prefix(energy.total(), "J"),
                     percent(energy.idle.total() / energy.total()));
}

std::string memory_lines(const RunReport& report) {
  const RunResult& result = report.result;
  return (result.dram
              ? fmt::format("hbm   {}\n", dram_summary(*result.dram, report.platform.chip.hbm))
              : "") +
         (result.ecc.planted > 0 ? fmt::format("ecc   {}\n", ecc_summary(result.ecc)) : "");
}

}  // namespace

std::string firmware_text(const RunReport& report) {
  return fmt::format("{} on {}: {} cycles, {}, {} instructions\n{}", printable(report.workload),
                     printable(report.platform.name), grouped(report.result.cycles),
                     with_prefix(report.seconds(), "s"), grouped(report.instructions()),
                     slice_text(report) + memory_lines(report));
}

std::string run_text(const RunReport& report) {
  TextRows rows = {{"layer", "operators", "MxNxK", "cycles", "MXU use %", "HBM KiB", "bound"}};
  std::uint64_t macs = 0;
  std::uint64_t hbm_bytes = 0;
  double cycles_at_peak = 0;
  std::deque<Layer> groups;
  for (const auto& [layer, counters, cycles, utilisation, bound, time] :
       report.llm ? grouped_layers(report, groups) : report.layers()) {
    const std::uint64_t bytes = counters.hbm_read_bytes + counters.hbm_write_bytes;
    rows.push_back({shortened(layer->name, kNameWidth), ops_of(*layer), product_of(*layer),
                    grouped(cycles), counters.macs > 0 ? percent(utilisation) : "-",
                    grouped(ceil_div(bytes, kKiB)), std::string(bound)});
    macs += counters.macs;
    hbm_bytes += bytes;
    cycles_at_peak += utilisation * static_cast<double>(cycles);
  }
  const Cycles cycles = report.result.cycles;
  const double use = cycles_at_peak / static_cast<double>(std::max<Cycles>(cycles, 1));
  rows.push_back(
      {"total", "", "", grouped(cycles), percent(use), grouped(ceil_div(hbm_bytes, kKiB)), ""});

  const double per_second = cycles == 0 ? 0 : 1 / report.seconds();
  const double hbm_rate = static_cast<double>(hbm_bytes) * per_second;
  const HostUsage& host = report.host;
  return fmt::format(
      "{} on {}, {}{}\n\n{}\nchip  {}, {} ({}% of peak), HBM {} ({}% of peak)\n"
      "{}host  load {:.2f} s, compile {:.2f} s, simulate {:.2f} s, peak memory {}\n{}",
      printable(report.workload), printable(report.platform.name),
      printable(report.program.precision), report.timing_only ? ", timing only" : "",
      format_table(rows, "lllrrrl") + (report.llm ? "" : sparse_text(report)),
      with_prefix(report.seconds(), "s"),
      with_prefix(2 * static_cast<double>(macs) * per_second, "OP/s"), percent(use),
      with_prefix(hbm_rate, "B/s"),
      percent(hbm_rate / static_cast<double>(report.program.sharing.chips() *
                                             report.platform.chip.hbm.bandwidth())),
      energy_line(report) + llm_text(report) + slice_text(report) + memory_lines(report),
      host.load_seconds, host.compile_seconds, host.simulate_seconds, format_bytes(host.peak_bytes),
      outputs_text(names_of(report.program.outputs), report.result.outputs, report.output_files));
}

}  // namespace tvp
