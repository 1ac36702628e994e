#include "tools/network/synthetic_traffic.h"

#include <random>

#include "support/input_error.h"
#include "support/uniform.h"

namespace tvp {
namespace {

constexpr double kMostPackets = 5e7;

// For each node; empty for uniform traffic.
std::vector<int> destinations_of(const std::string& pattern, const Lattice& lattice) {
  std::vector<int> destinations;
  require(pattern != "transpose" || lattice.shape[0] == lattice.shape[1],
          "transpose needs a shape whose first two sides are equal");
  for (int node = 0; pattern != "uniform" && node < lattice.nodes(); ++node) {
    Coordinates at = lattice.place_of(node);
    if (pattern == "transpose") std::swap(at[0], at[1]);
    for (int axis = 0; axis < 3; ++axis) {
      const int side = lattice.shape[axis];
      if (pattern == "bitcomp") at[axis] = side - 1 - at[axis];
      if (pattern == "tornado") at[axis] = (at[axis] + ceil_div(side, 2) - 1) % side;
      if (pattern == "neighbour") at[axis] = (at[axis] + 1) % side;
    }
    destinations.push_back(lattice.number_of(at));
  }
  return destinations;
}

}  // namespace

TrafficResult play_traffic(Network& network, const IciConfig& config, const Topology& topology,
                           const SyntheticTraffic& traffic,
                           const std::function<void(double)>& on_progress) {
  const std::vector<int> destinations = destinations_of(traffic.pattern, topology.lattice());
  const std::vector<int> nodes = topology.working_nodes();
  const double rate = traffic.load / static_cast<double>(config.packet_flits);
  const double all_rates = rate * static_cast<double>(nodes.size());
  TrafficResult result = {.warm_up = std::max<Cycles>(3000, 20 * config.hop_clocks()),
                          .measured = traffic.measured};
  if (result.measured == 0)
    result.measured = static_cast<Cycles>(std::clamp(20'000 / all_rates, 9000.0, 200'000.0));
  const Cycles end = result.warm_up + result.measured;
  require(all_rates * static_cast<double>(end) <= kMostPackets,
          "that is over {:.0f} million packets; lower --cycles, --load or the shape",
          kMostPackets / 1e6);

  const auto is_measured = [&](Cycles clock) { return clock >= result.warm_up && clock < end; };
  std::uint64_t arrived = 0;
  network.on_delivery = [&](const Delivery& delivery) {
    arrived += is_measured(network.now()) ? 1 : 0;
    if (!is_measured(delivery.sent)) return;
    ++result.packets;
    result.mean_latency += static_cast<double>(network.now() - delivery.sent);
    result.longest_latency = std::max(result.longest_latency, network.now() - delivery.sent);
    result.mean_hops += delivery.hops;
  };
  std::mt19937_64 random(traffic.seed);
  const auto draw = [&] { return uniform_from(random()); };
  while ((network.now() < end || !network.is_empty()) && !network.failure()) {
    for (std::size_t i = 0; network.now() < end && i < nodes.size(); ++i) {
      // Above one packet a clock, which several host ports can take, a node makes more than one.
      for (auto count = static_cast<int>(rate + draw()); count > 0; --count) {
        const int destination =
            destinations.empty() ? nodes[random() % nodes.size()] : destinations[nodes[i]];
        if (topology.works(destination))
          network.send({nodes[i], destination, config.packet_flits * config.flit});
      }
    }
    network.run_until(network.now() + 1);
    on_progress(std::min(1.0, static_cast<double>(network.stats().delivered) / all_rates /
                                  static_cast<double>(end)));
  }

  const double per_packet = static_cast<double>(config.packet_flits) /
                            static_cast<double>(nodes.size() * result.measured);
  result.offered = static_cast<double>(result.packets) * per_packet;
  result.accepted = static_cast<double>(arrived) * per_packet;
  result.mean_latency /= static_cast<double>(result.packets);
  result.mean_hops /= static_cast<double>(result.packets);
  return result;
}

}  // namespace tvp
