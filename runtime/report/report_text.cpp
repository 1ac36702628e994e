#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/report/block_report.h"
#include "runtime/report/function_report.h"
#include "runtime/report/gpu_report.h"
#include "runtime/report/llm_report.h"
#include "runtime/report/measured_error.h"
#include "runtime/report/memory_figures.h"
#include "runtime/report/slice_report.h"
#include "runtime/report/sparse_report.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kNameWidth = 32;
constexpr std::size_t kOpsShown = 3;
constexpr std::int64_t kValuesShown = 6;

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
  const std::string one = fmt::to_string(fmt::join(std::span(layer.product).subspan(1), "x"));
  return layer.product[0] == 1 ? one : fmt::format("{}*{}", layer.product[0], one);
}

// The sums of some layers.
struct Totals {
  explicit Totals(const std::vector<LayerReport>& layers, Cycles cycles) {
    for (const LayerReport& layer : layers) {
      macs += layer.counters.macs;
      hbm_bytes += layer.hbm_bytes();
      utilisation += layer.utilisation * static_cast<double>(layer.cycles);
    }
    utilisation /= static_cast<double>(std::max<Cycles>(cycles, 1));
  }

  std::uint64_t macs = 0, hbm_bytes = 0;
  double utilisation = 0;
};

std::string tpu_table(const Report& report) {
  const bool is_llm = report.executable.llm.has_value();
  TextRows rows = {{"layer", "operators", "MxNxK", "cycles", "MXU use %", "HBM KiB", "bound"}};
  for (const LayerReport& one : is_llm ? grouped_layers(report) : report.layers)
    rows.push_back({shortened(one.layer.name, kNameWidth), ops_of(one.layer), product_of(one.layer),
                    grouped(one.cycles),
                    one.counters.mxu_cycles > 0 ? percent(one.utilisation) : "-",
                    grouped(ceil_div(one.hbm_bytes(), kKiB)), one.bound});
  const Totals all(report.layers, report.result.cycles);
  rows.push_back({"total", "", "", grouped(report.result.cycles), percent(all.utilisation),
                  grouped(ceil_div(all.hbm_bytes, kKiB)), ""});
  return format_table(rows, "lllrrrl") + (is_llm ? "" : sparse_text(report));
}

TextRows tpu_lines(const Report& report) {
  const Result& result = report.result;
  const Totals all(report.layers, result.cycles);
  const double per_second = result.cycles == 0 ? 0 : 1 / result.seconds();
  const double hbm_rate = static_cast<double>(all.hbm_bytes) * per_second;
  const auto hbm_peak = static_cast<double>(result.chips * report.platform.chip.hbm.bandwidth());
  return {{"chip", fmt::format("{}, {} ({}% of peak), HBM {} ({}% of peak)",
                               with_prefix(result.seconds(), "s"),
                               with_prefix(2 * static_cast<double>(all.macs) * per_second, "OP/s"),
                               percent(all.utilisation), with_prefix(hbm_rate, "B/s"),
                               percent(hbm_rate / hbm_peak))}};
}

void add_power_line(const Report& report, TextRows& lines) {
  const double joules = report.energy.total();
  if (joules == 0) return;
  lines.push_back({"power", fmt::format("{}, {} in all, {}% of it static",
                                        with_prefix(joules / report.result.seconds(), "W"),
                                        with_prefix(joules, "J"),
                                        percent(report.energy.idle.total() / joules))});
}

void add_memory_lines(const Report& report, TextRows& lines) {
  const Result& result = report.result;
  if (result.dram) lines.push_back({"hbm", dram_summary(*result.dram, report.platform.chip.hbm)});
  if (result.ecc.planted > 0) lines.push_back({"ecc", ecc_summary(result.ecc)});
}

std::string lines_text(const TextRows& lines) {
  std::size_t width = 5;
  for (const std::vector<std::string>& line : lines) width = std::max(width, line.at(0).size());
  std::string text;
  for (const std::vector<std::string>& line : lines)
    text += fmt::format("{:<{}} {}\n", line.at(0), width, line.at(1));
  return text;
}

std::string outputs_text(const Report& report) {
  const std::vector<Tensor>& tensors = report.result.outputs;
  const std::vector<std::string>& paths = report.output_files;
  TextRows rows = {{"output", "type", "values", paths.empty() ? "" : "file"}};
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    const std::int64_t count = element_count(tensor.shape);
    const std::int64_t shown = std::min(count, kValuesShown);
    const Tensor first = {tensor.type, {shown}, tensor.bytes};
    const std::string values = is_float(tensor.type) || tensor.type == ElementType::kU64
                                   ? fmt::format("{:.5g}", fmt::join(first.reals(), " "))
                                   : fmt::to_string(fmt::join(first.integers(), " "));
    rows.push_back({report.program.outputs[i].name,
                    fmt::format("{}{}", name_of(tensor.type), to_string(tensor.shape)),
                    values + (shown < count ? " ..." : ""), paths.empty() ? "" : paths[i]});
  }
  return tensors.empty() ? "" : "\n" + format_table(rows, "llll");
}

// What firmware has printed comes first, so its report is short.
std::string firmware_text(const Report& report) {
  const Result& result = report.result;
  TextRows lines;
  add_slice_lines(report, lines);
  add_memory_lines(report, lines);
  add_block_lines(report, lines);
  return fmt::format(": {} cycles, {}, {} instructions\n{}{}", grouped(result.cycles),
                     with_prefix(result.seconds(), "s"), grouped(result.instructions()),
                     lines_text(lines), functions_text(result));
}

std::string workload_text(const Report& report) {
  const bool is_gpu = report.platform.is_gpu;
  TextRows lines = is_gpu ? gpu_lines(report) : tpu_lines(report);
  add_power_line(report, lines);
  add_llm_lines(report, lines);
  add_slice_lines(report, lines);
  add_memory_lines(report, lines);
  add_block_lines(report, lines);
  if (const std::optional<MeasuredError> error = measured_error_of(report))
    lines.push_back({"trust", "off by " + describe(*error, report)});
  const HostUsage& host = report.host;
  lines.push_back(
      {"host", fmt::format("load {:.2f} s, compile {:.2f} s, simulate {:.2f} s, peak memory {}",
                           host.load_seconds, host.compile_seconds, host.simulate_seconds,
                           format_bytes(host.peak_bytes))});
  const std::string& precision = report.program.precision;
  return fmt::format("{}{}\n\n{}\n{}{}", precision.empty() ? "" : ", " + printable(precision),
                     report.result.timing_only ? ", timing only" : "",
                     is_gpu ? gpu_table(report) : tpu_table(report), lines_text(lines),
                     outputs_text(report));
}

}  // namespace

std::string report_text(const Report& report) {
  if (report.result.fault) return "";
  return fmt::format("{} on {}{}{}", printable(report.executable.workload),
                     printable(report.platform.name),
                     report.program.firmware ? firmware_text(report) : workload_text(report),
                     report.result.hazards ? "no hazards\n" : "");
}

}  // namespace tvp
