#include "models/fabric/routing.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tvp {

Routing::Routing(const Topology& topology)
    : topology_(topology),
      vc_classes_(
          !topology.has_holes() && std::ranges::count(topology.lattice().wraps, true) > 0 ? 2 : 1) {
  if (topology.has_holes()) depths_ = topology.hops_to(topology.working_nodes().at(0));
}

int Routing::safe_port(int node, Route& route) const {
  return topology_.has_holes() ? up_down_port(node, route) : dimension_order_port(node, route);
}

// Each class leaves a gap in every ring. On a plain torus, as in BookSim2, the class holds for a
// whole axis: packets that wrap around go at most half way, so they avoid the middle link. On a
// twisted one they may go further, so they change class at the dateline.
int Routing::dimension_order_port(int node, Route& route) const {
  const Lattice& lattice = topology_.lattice();
  const int axis = route.left[0] != 0 ? 0 : route.left[1] != 0 ? 1 : 2;
  const int port = port_along(axis, route.left[axis]);
  const Coordinates at = lattice.place_of(node);
  const int end = at[axis] + route.left[axis];
  const bool will_wrap = end < 0 || end >= lattice.shape[axis];
  const bool turns = route.axis != axis;
  if (!lattice.is_twisted) {
    if (turns) route.vc_class = lattice.wraps[axis] ? will_wrap : vc_classes_ > 1 && route.coin;
  } else if (turns) {
    route.vc_class = !will_wrap && route.coin;
  } else if (lattice.is_at_edge(at, opposite(port))) {
    route.vc_class = 1;
  }
  route.axis = static_cast<std::int8_t>(axis);
  route.left[axis] += port % 2 == 0 ? -1 : 1;
  return port;
}

bool Routing::descends(int from, int to) const {
  return std::pair(depths_[from], from) < std::pair(depths_[to], to);
}

int Routing::up_down_port(int node, Route& route) const {
  const std::vector<std::uint16_t>& hops = up_down_hops_to(route.destination);
  const int wanted = hops[2 * node + route.has_descended] - 1;
  for (int port = 0;; ++port) {
    const int next = topology_.neighbour(node, port);
    if (next < 0) continue;
    const bool goes_down = descends(node, next);
    if ((route.has_descended && !goes_down) || hops[2 * next + goes_down] != wanted) continue;
    route.has_descended = goes_down;
    return port;
  }
}

const std::vector<std::uint16_t>& Routing::up_down_hops_to(int destination) const {
  up_down_hops_.resize(topology_.nodes());
  std::vector<std::uint16_t>& hops = up_down_hops_[destination];
  if (!hops.empty()) return hops;
  hops.assign(2 * topology_.nodes(), Topology::kUnreachable);
  std::vector<int> reached = {2 * destination, 2 * destination + 1};
  hops[reached[0]] = hops[reached[1]] = 0;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const int node = reached[i] / 2;
    const int has_descended = reached[i] % 2;
    for (int port = 0; port < kPorts; ++port) {
      const int before = topology_.neighbour(node, port);
      if (before < 0 || descends(before, node) != (has_descended != 0)) continue;
      for (int state = 2 * before; state <= 2 * before + has_descended; ++state) {
        if (hops[state] != Topology::kUnreachable) continue;
        hops[state] = hops[reached[i]] + 1;
        reached.push_back(state);
      }
    }
  }
  return hops;
}

unsigned Routing::closer_ports(int node, int destination) const {
  const std::vector<std::uint16_t>& hops = topology_.hops_to(destination);
  unsigned ports = 0;
  for (int port = 0; port < kPorts; ++port) {
    const int next = topology_.neighbour(node, port);
    if (next >= 0 && hops[next] < hops[node]) ports |= 1U << port;
  }
  return ports;
}

int Routing::direct_port(int node, const Route& route) const {
  const unsigned ports = closer_ports(node, route.destination);
  const int port = std::countr_zero(ports);
  return route.coin && (ports >> opposite(port) & 1) != 0 ? opposite(port) : port;
}

}  // namespace tvp
