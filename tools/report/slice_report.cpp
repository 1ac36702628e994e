#include "tools/report/slice_report.h"

#include <fmt/core.h>

#include "tools/report/table.h"

namespace tvp {
namespace {

// As nccl-tests defines them.
struct Bandwidths {
  double algorithm, bus;
};

Bandwidths bandwidths_of(const RunReport& report, const CollectiveCall& call) {
  const double chips = report.program.sharing.chips();
  const double algorithm = static_cast<double>(call.bytes) / report.seconds();
  return {algorithm,
          algorithm * (call.collective == Collective::kAllReduce ? 2 : 1) * (chips - 1) / chips};
}

}  // namespace

void add_slice_json(const RunReport& report, nlohmann::ordered_json& json) {
  if (report.slice == nullptr) return;
  const Lattice& lattice = report.slice->topology.lattice();
  const NetworkStats& stats = report.result.network;
  json["slice"] = {{"shape", lattice.shape},
                   {"topology", lattice.describe()},
                   {"chips", report.chips()},
                   {"data", report.slice->data},
                   {"tensor", report.slice->tensor},
                   {"fsdp", report.slice->shards_weights},
                   {"link_bytes_per_second", report.platform.ici.usable_bandwidth()},
                   {"messages", stats.injected},
                   {"bytes", stats.bytes},
                   {"flit_hops", stats.flit_hops},
                   {"retries", stats.retries}};
  nlohmann::ordered_json& links = json["slice"]["links"] = nlohmann::ordered_json::array();
  for (int link = 0; link < std::ssize(stats.link_flits); ++link) {
    if (report.slice->topology.neighbour(link / kPorts, link % kPorts) < 0) continue;
    const std::uint64_t bytes = stats.link_flits[link] * report.platform.ici.flit;
    links.push_back(
        {{"chip", link / kPorts},
         {"port", kPortNames.at(link % kPorts)},
         {"bytes", bytes},
         {"utilisation",
          static_cast<double>(bytes) / report.platform.ici.usable_bandwidth() / report.seconds()},
         {"energy_joules", static_cast<double>(bytes) * report.platform.energy.link_byte}});
  }
  if (!report.collective) return;
  const auto [algorithm, bus] = bandwidths_of(report, *report.collective);
  json["collective"] = {{"bytes", report.collective->bytes},
                        {"algorithm_bytes_per_second", algorithm},
                        {"bus_bytes_per_second", bus}};
}

std::string slice_text(const RunReport& report) {
  if (report.slice == nullptr) return "";
  const NetworkStats& stats = report.result.network;
  std::string text = fmt::format(
      "slice {}, {} chips: {} messages, {}{}\n", report.slice->topology.lattice().describe(),
      report.chips(), grouped(stats.injected), with_prefix(static_cast<double>(stats.bytes), "B"),
      stats.retries > 0 ? fmt::format(", {} retries", grouped(stats.retries)) : "");
  if (!report.collective) return text;
  const auto [algorithm, bus] = bandwidths_of(report, *report.collective);
  return text + fmt::format("      algorithm bandwidth {}, bus bandwidth {}\n",
                            with_prefix(algorithm, "B/s"), with_prefix(bus, "B/s"));
}

}  // namespace tvp
