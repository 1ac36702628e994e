#pragma once

#include <cstdint>
#include <vector>

#include "models/fabric/topology.h"

namespace tvp {

// What a header carries.
struct Route {
  int destination = 0;
  Coordinates left = {};  // steps along each axis
  bool coin = false;      // decides where two choices are equally good
  // Of the latest safe hop.
  std::int8_t axis = -1;
  std::uint8_t vc_class = 0;
  bool has_descended = false;
};

// Routes that cannot deadlock: dimension order, with two classes of virtual channel on a torus; or
// up*/down*, once there are holes.
class Routing {
 public:
  explicit Routing(const Topology& topology);

  int vc_classes() const { return vc_classes_; }
  // The next port, on virtual channels of `route.vc_class`, which it sets.
  int safe_port(int node, Route& route) const;
  // A bit for each port that shortens the way.
  unsigned closer_ports(int node, int destination) const;
  // Of those, one on the lowest axis: dimension order, as far as the holes allow.
  int direct_port(int node, const Route& route) const;

 private:
  int dimension_order_port(int node, Route& route) const;
  int up_down_port(int node, Route& route) const;
  bool descends(int from, int to) const;
  // By node, and then by whether the packet has descended.
  const std::vector<std::uint16_t>& up_down_hops_to(int destination) const;

  const Topology& topology_;
  int vc_classes_;
  std::vector<std::uint16_t> depths_;
  mutable std::vector<std::vector<std::uint16_t>> up_down_hops_;
};

}  // namespace tvp
