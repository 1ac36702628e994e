#include "runtime/run/cosim_report.h"

#include <fmt/format.h>

#include <bit>

#include "models/numerics/float_formats.h"
#include "runtime/report/json.h"
#include "runtime/report/table.h"

namespace tvp {
namespace {

struct Shown {
  std::string hex, decimal;
};

Shown shown(std::uint16_t bits, bool is_int8) {
  if (is_int8)
    return {fmt::format("{:#04x}", bits & 0xFF), std::to_string(static_cast<std::int8_t>(bits))};
  return {fmt::format("{:#06x}", bits), fmt::format("{:.9g}", from_bf16(bits))};
}

Shown shown(std::uint32_t bits, bool is_int8) {
  return {fmt::format("{:#010x}", bits), is_int8
                                             ? std::to_string(static_cast<std::int32_t>(bits))
                                             : fmt::format("{:.9g}", std::bit_cast<float>(bits))};
}

template <class Bits>
Json value_json(Bits bits, bool is_int8) {
  const Shown value = shown(bits, is_int8);
  return {{"hex", value.hex}, {"decimal", value.decimal}};
}

std::string wrong_result_text(const cosim::WrongResult& wrong) {
  TextRows rows;
  const auto add = [&](const std::string& label, auto bits) {
    const Shown value = shown(bits, wrong.fold.is_int8);
    rows.push_back({"    " + label, value.hex, value.decimal});
  };
  const auto table = [&] { return format_table(std::exchange(rows, {}), "lll"); };
  const char* type = wrong.fold.is_int8 ? "int8" : "bf16";
  add("model", wrong.model);
  add("design", wrong.design);
  const std::string text =
      fmt::format("  leaving column {}, for the {} row that entered lane {} on cycle {}:\n{}",
                  wrong.column, type, wrong.lane, wrong.entered, table());
  if (!wrong.step) {
    add("sum in", (*wrong.fold.sums)[wrong.column]);
    for (std::size_t k = 0; k < wrong.fold.depth; ++k) {
      add(fmt::format("operand {}", k), wrong.fold.operands[k]);
      add(fmt::format("weight {}", k), wrong.fold.weights[k * wrong.fold.width + wrong.column]);
    }
    return text + fmt::format("  {}. It had:\n{}", wrong.why_no_step, table());
  }
  const cosim::WrongStep& step = *wrong.step;
  add("sum in", step.sum);
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    add("operand", step.operands[i]);
    add("weight", step.weights[i]);
  }
  add("model", step.model);
  add("design", step.design);
  return text + fmt::format("  they part in the cell at row {}, column {}:\n{}", step.row,
                            wrong.column, table());
}

Json mismatch_json(const cosim::Mismatch& mismatch, const std::string& replay) {
  Json json = {{"what", mismatch.what}, {"cycle", mismatch.cycle}, {"replay", replay}};
  if (!mismatch.result) return json;
  const cosim::WrongResult& wrong = *mismatch.result;
  const bool is_int8 = wrong.fold.is_int8;
  json["column"] = wrong.column;
  json["lane"] = wrong.lane;
  json["entered"] = wrong.entered;
  json["model"] = value_json(wrong.model, is_int8);
  json["design"] = value_json(wrong.design, is_int8);
  if (!wrong.step) return json;
  const cosim::WrongStep& step = *wrong.step;
  json["row"] = step.row;
  Json& cell = json["cell"] = {{"sum", value_json(step.sum, is_int8)},
                               {"model", value_json(step.model, is_int8)},
                               {"design", value_json(step.design, is_int8)}};
  for (const std::uint16_t operand : step.operands)
    cell["operands"].push_back(value_json(operand, is_int8));
  for (const std::uint16_t weight : step.weights)
    cell["weights"].push_back(value_json(weight, is_int8));
  return json;
}

// Rounded down, so that 100% means all.
std::string percent_hit(const std::vector<cosim::CoverageGroup>& groups) {
  return fmt::format("{:.1f}", std::floor(1000 * share_hit(groups)) / 10);
}

std::vector<std::string> coverage_row(const cosim::CoverageGroup& group,
                                      const std::string& indent) {
  constexpr std::size_t kMissesShown = 3;
  const std::span first(group.missed.data(), std::min(group.missed.size(), kMissesShown));
  return {indent + group.name, grouped(group.points - group.missed.size()), grouped(group.points),
          percent_hit({group}),
          fmt::format("{}{}", fmt::join(first, "; "),
                      first.size() < group.missed.size() ? "; ..." : "")};
}

}  // namespace

std::string mismatch_text(const cosim::Mismatch& mismatch, const std::string& replay) {
  return fmt::format("\n{}  replay, with waves: {}",
                     mismatch.result ? wrong_result_text(*mismatch.result) : "", replay);
}

std::string agreement_text(std::uint64_t macs, bool compared_cycles, cosim::Compare asked) {
  if (macs == 0) return "nothing was compared, since no product went through the design";
  const std::string values = grouped(macs) + " multiply-adds agree with the model in value";
  if (compared_cycles) return values + " and cycle";
  return values + "; cycles were not compared" +
         (asked == cosim::Compare::kValues
              ? ""
              : ", since this platform's MXU has other timing than a plain systolic array");
}

Json comparison_json(std::uint64_t macs, bool compared_cycles,
                     const std::optional<cosim::Mismatch>& mismatch, const std::string& replay) {
  Json json = {{"macs_compared", macs},
               {"cycles_compared", compared_cycles},
               {"mismatches", mismatch ? 1 : 0}};
  if (mismatch) json["mismatch"] = mismatch_json(*mismatch, replay);
  return json;
}

double share_hit(const std::vector<cosim::CoverageGroup>& groups) {
  std::size_t points = 0;
  std::size_t missed = 0;
  for (const cosim::CoverageGroup& group : groups) {
    points += group.points;
    missed += group.missed.size();
  }
  return static_cast<double>(points - missed) / static_cast<double>(points);
}

std::string coverage_text(const std::vector<cosim::CoverageGroup>& functional,
                          const std::vector<cosim::CoverageGroup>& code) {
  TextRows rows = {{"coverage", "hit", "of", "%", "missed"},
                   {"functional", "", "", percent_hit(functional)}};
  for (const cosim::CoverageGroup& group : functional) rows.push_back(coverage_row(group, "  "));
  for (const cosim::CoverageGroup& group : code) rows.push_back(coverage_row(group, ""));
  return format_table(rows, "lrrrl");
}

Json coverage_json(const std::vector<cosim::CoverageGroup>& groups) {
  Json json = Json::object();
  for (const cosim::CoverageGroup& group : groups) {
    json[group.name] = {
        {"share", share_hit({group})}, {"points", group.points}, {"missed", group.missed}};
  }
  return json;
}

}  // namespace tvp
