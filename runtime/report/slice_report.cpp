#include "runtime/report/slice_report.h"

#include <fmt/core.h>

#include "runtime/report/table.h"

namespace tvp {
namespace {

// As nccl-tests defines them.
struct Bandwidths {
  double algorithm, bus;
};

Bandwidths bandwidths_of(const Report& report, const CollectiveCall& call) {
  const double chips = report.program.sharing.chips();
  const double algorithm = static_cast<double>(call.bytes) / report.result.seconds();
  return {algorithm,
          algorithm * (call.collective == Collective::kAllReduce ? 2 : 1) * (chips - 1) / chips};
}

}  // namespace

void add_slice_json(const Report& report, Json& json) {
  if (!report.executable.slice) return;
  const Lattice& lattice = report.executable.slice->topology.lattice();
  const NetworkStats& stats = report.result.network;
  json["slice"] = {{"shape", lattice.shape},
                   {"topology", lattice.describe()},
                   {"chips", report.result.chips},
                   {"data", report.executable.slice->data},
                   {"tensor", report.executable.slice->tensor},
                   {"fsdp", report.executable.slice->shards_weights},
                   {"link_bytes_per_second", report.platform.ici.usable_bandwidth()},
                   {"messages", stats.injected},
                   {"bytes", stats.bytes},
                   {"flit_hops", stats.flit_hops},
                   {"retries", stats.retries}};
  Json& links = json["slice"]["links"] = Json::array();
  for (int link = 0; link < std::ssize(stats.link_flits); ++link) {
    if (report.executable.slice->topology.neighbour(link / kPorts, link % kPorts) < 0) continue;
    const std::uint64_t bytes = stats.link_flits[link] * report.platform.ici.flit;
    links.push_back(
        {{"chip", link / kPorts},
         {"port", kPortNames.at(link % kPorts)},
         {"bytes", bytes},
         {"utilisation", static_cast<double>(bytes) / report.platform.ici.usable_bandwidth() /
                             report.result.seconds()},
         {"energy_joules", static_cast<double>(bytes) * report.platform.energy.link_byte}});
  }
  if (!report.executable.collective) return;
  const auto [algorithm, bus] = bandwidths_of(report, *report.executable.collective);
  json["collective"] = {{"bytes", report.executable.collective->bytes},
                        {"algorithm_bytes_per_second", algorithm},
                        {"bus_bytes_per_second", bus}};
}

void add_slice_lines(const Report& report, TextRows& lines) {
  const Executable& executable = report.executable;
  if (!executable.slice) return;
  const NetworkStats& stats = report.result.network;
  lines.push_back(
      {"slice",
       fmt::format("{}, {} chips: {} messages, {}{}",
                   executable.slice->topology.lattice().describe(), report.result.chips,
                   grouped(stats.injected), with_prefix(static_cast<double>(stats.bytes), "B"),
                   stats.retries > 0 ? fmt::format(", {} retries", grouped(stats.retries)) : "")});
  if (!executable.collective) return;
  const auto [algorithm, bus] = bandwidths_of(report, *executable.collective);
  lines.push_back({"", fmt::format("algorithm bandwidth {}, bus bandwidth {}",
                                   with_prefix(algorithm, "B/s"), with_prefix(bus, "B/s"))});
}

}  // namespace tvp
