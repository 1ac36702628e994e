#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tvp {

using Coordinates = std::array<int, 3>;

// Ports are numbered in this order, so a link arrives at the port whose lowest bit differs.
inline constexpr int kPorts = 6;
inline constexpr std::array<std::string_view, kPorts> kPortNames = {"x+", "x-", "y+",
                                                                    "y-", "z+", "z-"};
constexpr int port_along(int axis, int steps) { return 2 * axis + (steps < 0 ? 1 : 0); }
constexpr int opposite(int port) { return port ^ 1; }

inline constexpr int kMostNodes = 16384;

// The geometry of a mesh or a torus. Node numbers count x fastest.
struct Lattice {
  Coordinates shape = {1, 1, 1};
  std::array<bool, 3> wraps = {};
  // Of k x k x 2k or k x 2k x 2k: a short axis's wraparound moves every long coordinate by k.
  bool is_twisted = false;

  int nodes() const { return shape[0] * shape[1] * shape[2]; }
  int number_of(const Coordinates& at) const {
    return at[0] + shape[0] * (at[1] + shape[1] * at[2]);
  }
  Coordinates place_of(int node) const {
    return {node % shape[0], node / shape[0] % shape[1], node / shape[0] / shape[1]};
  }
  bool is_at_edge(const Coordinates& at, int port) const {
    return at[port / 2] == (port % 2 == 0 ? shape[port / 2] - 1 : 0);
  }
  // Whether steps along the axis come back to their start after one side's length.
  bool has_ring(int axis) const { return wraps[axis] && !shifts_others(axis); }

  // -1 where there is no link.
  int neighbour(int node, int port) const;
  // The shortest ways, as steps along each axis, over all wraparounds.
  std::vector<Coordinates> shortest_ways(int from, int to) const;

  // "4x4x8 twisted torus".
  std::string describe() const;
  // "[1, 2, 3]".
  std::string name_of(int node) const;

 private:
  bool shifts_others(int axis) const;
};

// Reads XxYxZ, XxY or X. Throws InputError.
Coordinates parse_shape(std::string_view text);
std::string shape_text(const Coordinates& shape);
// Of so many nodes on so many axes, with its longest side as short as can be.
Coordinates roundest_shape(int nodes, int axes = 3);
bool can_twist(Coordinates shape);

}  // namespace tvp
