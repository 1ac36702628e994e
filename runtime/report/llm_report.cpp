#include "runtime/report/llm_report.h"

#include <fmt/format.h>

#include <cmath>

#include "runtime/report/energy.h"
#include "runtime/report/json.h"
#include "runtime/report/table.h"
#include "support/text.h"

namespace tvp {
namespace {

std::string without_numbers(const std::string& name) {
  std::vector<std::string> parts = split(name, '.');
  std::erase_if(parts, [](const std::string& part) { return parse_integer(part).has_value(); });
  return fmt::to_string(fmt::join(parts, "."));
}

}  // namespace

Json llm_json(const Report& report) {
  const llm::JobFacts& job = report.executable.llm.value();
  const auto real = [](auto number) { return static_cast<double>(number); };
  const double clock = real(report.platform.chip.clock),
               first = real(report.result.step_cycles.at(0)) / clock;
  const double mean = report.result.seconds() / real(job.steps),
               tokens = real(job.batch * job.steps) * (job.trains ? real(job.length) : 1);
  const double energy = report.energy.total();
  const std::vector<LayerReport>& layers = report.layers;
  Cycles exposed = 0;
  for (std::size_t i = job.last_step_layer; i < layers.size(); ++i)
    exposed += layers[i].layer.is_collective ? layers[i].cycles : 0;
  return {{"phase", job.trains ? "train" : "serve"},
          {"parameters", job.parameters},
          {"batch", job.batch},
          {"length", job.length},
          {"first_token_seconds", job.trains ? Json() : Json(first)},
          {"token_seconds", job.trains || job.steps == 1
                                ? Json()
                                : Json((report.result.seconds() - first) / real(job.steps - 1))},
          {"step_seconds", job.trains ? Json(mean) : Json()},
          {"tokens_per_second", tokens / report.result.seconds()},
          {"tokens_per_joule", energy > 0 ? Json(tokens / energy) : Json()},
          {"flop_utilisation", 2 * job.forward_macs * (job.trains ? 3 / mean : 1 / first) /
                                   real(report.result.chips) / report.platform.peak_flops()},
          {"exposed_communication_seconds", real(exposed) / clock},
          {"peak_hbm_bytes", job.peak_bytes},
          {"weight_bytes", job.weight_bytes},
          {"cache_bytes", job.cache_bytes},
          {"optimizer_bytes", job.optimizer_bytes},
          {"activation_bytes",
           job.peak_bytes - job.weight_bytes - job.cache_bytes - job.optimizer_bytes}};
}

void add_llm_lines(const Report& report, TextRows& lines) {
  if (!report.executable.llm) return;
  const Json json = llm_json(report);
  const bool trains = report.executable.llm->trains;
  const auto seconds = [&](const char* field) { return with_prefix(json[field], "s"); };
  std::string text =
      fmt::format("{} {} ({:.1f}% of peak FLOP/s)", trains ? "a step" : "first token",
                  seconds(trains ? "step_seconds" : "first_token_seconds"),
                  100 * json["flop_utilisation"].get<double>());
  if (json["token_seconds"].is_number())
    text += fmt::format(", then {} a token", seconds("token_seconds"));
  if (report.result.chips > 1)
    text += fmt::format(", of which {} is exposed communication",
                        seconds("exposed_communication_seconds"));
  lines.push_back({"llm", text});
  text = fmt::format("{:.1f} tokens a second", json["tokens_per_second"].get<double>());
  if (json["tokens_per_joule"].is_number())
    text += fmt::format(", {:.3g} a joule", json["tokens_per_joule"].get<double>());
  lines.push_back({"", text});
  lines.push_back(
      {"", fmt::format("a chip's HBM: {}, of which weights {}, {} {}, activations {}",
                       format_bytes(json["peak_hbm_bytes"]), format_bytes(json["weight_bytes"]),
                       trains ? "optimiser" : "cache",
                       format_bytes(json[trains ? "optimizer_bytes" : "cache_bytes"]),
                       format_bytes(json["activation_bytes"]))});
}

std::vector<LayerReport> grouped_layers(const Report& report) {
  std::vector<LayerReport> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  std::vector<Cycles> longest;
  for (const LayerReport& one : report.layers) {
    const std::string name = without_numbers(one.layer.name);
    const auto [place, is_new] =
        places.emplace(std::pair(name, one.layer.ops.at(0)), groups.size());
    if (is_new) {
      groups.push_back({one.layer, {}});
      groups.back().layer.name = name;
      longest.push_back(0);
    }
    LayerReport& group = groups[place->second];
    if (one.cycles >= longest[place->second]) group.bound = one.bound;
    longest[place->second] = std::max(longest[place->second], one.cycles);
    group.cycles += one.cycles;
    group.utilisation = std::lerp(
        group.utilisation, one.utilisation,
        static_cast<double>(one.cycles) / static_cast<double>(std::max<Cycles>(group.cycles, 1)));
    group.counters.add_chip(one.counters);
  }
  return groups;
}

}  // namespace tvp
