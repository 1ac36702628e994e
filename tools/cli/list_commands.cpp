#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "platforms/keys.h"
#include "software/onnx/operators.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/report/comparison.h"
#include "tools/report/energy.h"
#include "tools/report/table.h"

// The commands that only describe what there is.
namespace tvp {
namespace {

using Json = nlohmann::ordered_json;

ExitCode show(const Arguments& arguments, const Json& json, const std::string& text) {
  OutputFiles files;
  deliver(arguments, files, json, text);
  return kDone;
}

Json summary_json(const Platform& platform) {
  return {{"name", platform.name},
          {"description", platform.description},
          {"peak_flops", platform.peak_flops()},
          {"peak_int8_ops", platform.peak_flops(ProductMode::kInt8)},
          {"peak_fp8_flops", platform.peak_flops(ProductMode::kFp8)},
          {"area_mm2", area_mm2(platform).total()},
          {"static_watts", static_watts(platform).total()},
          {"hbm_bytes", platform.chip.hbm.size()},
          {"hbm_bytes_per_second", platform.chip.hbm.bandwidth()},
          {"ici_link_bytes_per_second", platform.ici.link_bandwidth}};
}

TextRows summary_header() {
  return {{"platform", "bf16 peak", "HBM", "HBM rate", "ICI link", "area", ""}};
}

std::vector<std::string> summary_row(const Platform& platform) {
  const HbmConfig& hbm = platform.chip.hbm;
  return {platform.name,
          with_prefix(platform.peak_flops(), "FLOP/s"),
          format_bytes(hbm.size()),
          with_prefix(static_cast<double>(hbm.bandwidth()), "B/s"),
          with_prefix(static_cast<double>(platform.ici.link_bandwidth), "B/s"),
          fmt::format("{:.0f} mm2", area_mm2(platform).total()),
          platform.description};
}

ExitCode show_platform(const Arguments& arguments) {
  Platform platform = arguments.chosen_platform();
  Json json = summary_json(platform);
  TextRows rows = {{"key", "value", "mark", "source"}};
  for (const Key& key : keys_of(platform)) {
    const std::string name(key.name);
    const auto& [mark, note, place, is_preset] = platform.provenance[name];
    const Json value = !key.choices.empty()
                           ? Json(key.text())
                           : std::visit([](const auto* field) { return Json(*field); }, key.field);
    json["keys"][name] = {{"value", value},         {"text", key.text()},
                          {"mark", mark},           {"source", mark.empty() ? place : note},
                          {"meaning", key.meaning}, {"legal", key.legal_values()}};
    rows.push_back({name, key.text(), mark, mark.empty() ? place : note});
  }
  json["area"] = area_mm2(platform).json();
  json["unmodelled"] = platform.unmodelled;
  TextRows summary = summary_header();
  summary.push_back(summary_row(platform));
  return show(arguments, json,
              fmt::format("{}\n{}\nNot modelled: {}.\n", format_table(summary, "lrrrrrl"),
                          format_table(rows, "llll"),
                          printable(fmt::to_string(fmt::join(platform.unmodelled, "; ")))));
}

}  // namespace

ExitCode platforms_command(const Arguments& arguments) {
  if (!arguments.platform.empty() || !arguments.overrides.empty()) return show_platform(arguments);
  Json json;
  TextRows rows = summary_header();
  for (const std::string& name : preset_names()) {
    const Platform platform = load_platform(name);
    json["platforms"].push_back(summary_json(platform));
    rows.push_back(summary_row(platform));
  }
  return show(arguments, json, format_table(rows, "lrrrrrl"));
}

ExitCode compare_command(const Arguments& arguments) {
  const Json comparison = compare_runs(arguments.files.at(0), arguments.files.at(1));
  return show(arguments, comparison, comparison_text(comparison));
}

ExitCode operators_command(const Arguments& arguments) {
  Json json;
  std::string text;
  for (const onnx::OperatorFamily& family : onnx::operator_families()) {
    std::vector<std::string_view> names;
    for (const onnx::Operator& op : family.operators) names.push_back(op.name);
    json["families"].push_back({{"name", family.title}, {"operators", names}});
    text += fmt::format("- {}: {}\n", family.title, fmt::join(names, ", "));
  }
  return show(arguments, json, text);
}

}  // namespace tvp
