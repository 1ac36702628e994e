#include "runtime/report/sparse_report.h"

#include <fmt/format.h>

#include "runtime/report/table.h"

namespace tvp {
namespace {

// Rates count over the time of the layer's busiest SparseCore.
struct Figures {
  double unique_share, imbalance, hbm_efficiency, gather_rate;
};

Figures figures_of(const LayerCounters& counters, const Report& report) {
  const ChipConfig& chip = report.platform.chip;
  const SparseCounters& sparse = counters.sparse;
  const double per_second = static_cast<double>(chip.clock) /
                            static_cast<double>(std::max<Cycles>(1, counters.sparsecore_cycles));
  return {static_cast<double>(sparse.unique_ids) / static_cast<double>(sparse.ids),
          sparse.busiest_tile_cycles / sparse.mean_tile_cycles,
          static_cast<double>(counters.hbm_read_bytes + counters.hbm_write_bytes) * per_second /
              static_cast<double>(report.program.sharing.chips() * chip.hbm.bandwidth()),
          static_cast<double>(sparse.row_bytes) * per_second};
}

}  // namespace

Json sparse_json(const LayerCounters& counters, const Report& report) {
  const Figures figures = figures_of(counters, report);
  return {
      {"busy_cycles", counters.sparsecore_cycles},     {"ids", counters.sparse.ids},
      {"unique_ids", counters.sparse.unique_ids},      {"rounds", counters.sparse.rounds},
      {"tile_imbalance", figures.imbalance},           {"hbm_efficiency", figures.hbm_efficiency},
      {"gather_bytes_per_second", figures.gather_rate}};
}

std::string sparse_text(const Report& report) {
  TextRows rows = {{"on SparseCores", "busy cycles", "ids", "unique %", "tile imbalance",
                    "HBM % of peak", "rows served"}};
  for (const LayerReport& layer : report.layers) {
    if (layer.counters.sparse.ids == 0) continue;
    const auto [unique_share, imbalance, hbm_efficiency, gather_rate] =
        figures_of(layer.counters, report);
    rows.push_back({shortened(layer.layer.name, 32), grouped(layer.counters.sparsecore_cycles),
                    grouped(layer.counters.sparse.ids), fmt::format("{:.1f}", 100 * unique_share),
                    fmt::format("{:.2f}", imbalance), fmt::format("{:.1f}", 100 * hbm_efficiency),
                    with_prefix(gather_rate, "B/s")});
  }
  return rows.size() == 1 ? "" : "\n" + format_table(rows, "lrrrrrr");
}

}  // namespace tvp
