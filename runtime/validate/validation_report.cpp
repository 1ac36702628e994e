#include "runtime/validate/validation_report.h"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <numeric>

#include "runtime/report/table.h"
#include "support/csv.h"
#include "support/text.h"

namespace tvp {
namespace {

// The mean, the median and the largest of a field's sizes, in percent. Null if no row has it.
std::array<Json, 3> error_sizes(const Json& rows, const char* field) {
  std::vector<double> sizes;
  for (const Json& row : rows) {
    if (row.contains(field)) sizes.push_back(std::abs(row[field].get<double>()));
  }
  if (sizes.empty()) return {};
  std::ranges::sort(sizes);
  return {std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size()),
          (sizes[sizes.size() / 2] + sizes[(sizes.size() - 1) / 2]) / 2, sizes.back()};
}

Json summary_of(const Json& rows, const char* field) {
  const auto [mean, median, worst] = error_sizes(rows, field);
  return {{"mape", mean}, {"median_error", median}, {"worst_error", worst}};
}

}  // namespace

Json error_summary(const Json& rows) {
  Json summary = summary_of(rows, "error");
  summary["roofline"] = summary_of(rows, "roofline_error");
  return summary;
}

std::string validation_text(const Json& json) {
  const auto percent = [](const Json& value) {
    return value.is_null() ? "-" : fmt::format("{:.1f}", value.get<double>());
  };
  TextRows rows = {{"row", "platform", "measured", "simulated", "error %", "roofline's %"}};
  for (const Json& row : json["rows"])
    rows.push_back({row["name"], row["platform"], with_prefix(row["measured_seconds"], "s"),
                    with_prefix(row["simulated_seconds"], "s"), percent(row["error"]),
                    percent(row.value("roofline_error", Json()))});
  const auto add_summary = [&](const Json& summary, const std::string& prefix) {
    for (const auto& [title, field] :
         {std::pair("mean absolute", "mape"), std::pair("median", "median_error"),
          std::pair("worst", "worst_error")})
      rows.push_back({prefix + title, "", "", "", percent(summary[field]),
                      percent(summary["roofline"][field])});
  };
  if (json["fitted"]["rows"] == 0) {
    add_summary(json, "");
    return format_table(rows, "llrrrr");
  }
  for (const auto& [title, group] : {std::pair("fitted", "fitted"), {"left out", "left_out"}})
    add_summary(json[group], fmt::format("{} {}: ", json[group]["rows"].get<int>(), title));
  const Json& roofline = json["roofline"];
  return format_table(rows, "llrrrr") +
         fmt::format(
             "The roofline is fitted on the same rows: {:.0f}% of the MXUs' rate, {:.0f}% of "
             "the HBM's, and a launch of {}.\n",
             100 * roofline["mxu_share"].get<double>(), 100 * roofline["hbm_share"].get<double>(),
             with_prefix(roofline["launch_seconds"], "s"));
}

void write_validation_csv(const Json& rows, std::ostream& out) {
  constexpr std::array kNumbers = {"measured_seconds", "simulated_seconds", "error",
                                   "roofline_seconds", "roofline_error"};
  fmt::print(out, "name,platform,{},fitted\n", fmt::join(kNumbers, ","));
  for (const Json& row : rows) {
    out << csv_text(row["name"].get<std::string>()) << ','
        << csv_text(row["platform"].get<std::string>());
    for (const char* column : kNumbers)
      out << ',' << (row.contains(column) ? row[column].dump() : "");
    out << (row["fitted"] ? ",yes\n" : ",no\n");
  }
}

}  // namespace tvp
