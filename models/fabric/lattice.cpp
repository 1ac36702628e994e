#include "models/fabric/lattice.h"

#include <algorithm>
#include <cstdlib>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

bool Lattice::shifts_others(int axis) const {
  return is_twisted && shape[axis] == std::ranges::min(shape);
}

int Lattice::neighbour(int node, int port) const {
  const int axis = port / 2;
  Coordinates at = place_of(node);
  if (is_at_edge(at, port)) {
    if (!wraps[axis]) return -1;
    for (int other = 0; other < 3; ++other) {
      if (shifts_others(axis) && !shifts_others(other))
        at[other] = (at[other] + shape[axis]) % shape[other];
    }
  }
  at[axis] = (at[axis] + (port % 2 == 0 ? 1 : shape[axis] - 1)) % shape[axis];
  return number_of(at);
}

std::vector<Coordinates> Lattice::shortest_ways(int from, int to) const {
  const Coordinates start = place_of(from);
  const Coordinates end = place_of(to);
  const std::array shifts = {shifts_others(0), shifts_others(1), shifts_others(2)};
  std::vector<Coordinates> ways;
  int shortest = kMostNodes;
  const auto consider = [&](const Coordinates& turns) {
    bool is_shifted = false;
    for (int axis = 0; axis < 3; ++axis) is_shifted ^= shifts[axis] && turns[axis] != 0;
    Coordinates way = {};
    int hops = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int side = shape[axis];
      const int goal = is_shifted && !shifts[axis] ? (end[axis] + side / 2) % side : end[axis];
      way[axis] = goal - start[axis] + turns[axis] * side;
      hops += std::abs(way[axis]);
    }
    if (hops < shortest) ways.clear();
    if (hops <= shortest) ways.push_back(way);
    shortest = std::min(shortest, hops);
  };
  // Without a twist, going round pays only from halfway along an axis.
  const auto most = [&](int axis, int turn) {
    const bool may_pay = is_twisted || 2 * turn * (start[axis] - end[axis]) >= shape[axis];
    return wraps[axis] && may_pay ? turn : 0;
  };
  for (int x = most(0, -1); x <= most(0, 1); ++x) {
    for (int y = most(1, -1); y <= most(1, 1); ++y) {
      for (int z = most(2, -1); z <= most(2, 1); ++z) consider({x, y, z});
    }
  }
  return ways;
}

std::string Lattice::describe() const {
  std::string wrapped;
  bool is_torus = true;
  for (int axis = 0; axis < 3; ++axis) {
    if (wraps[axis]) wrapped += "xyz"[axis];
    is_torus = is_torus && (wraps[axis] || shape[axis] == 1);
  }
  return shape_text(shape) + (is_twisted        ? " twisted torus"
                              : wrapped.empty() ? " mesh"
                              : is_torus        ? " torus"
                                                : " mesh that wraps in " + wrapped);
}

std::string Lattice::name_of(int node) const {
  const auto [x, y, z] = place_of(node);
  return fmt::format("[{}, {}, {}]", x, y, z);
}

Coordinates parse_shape(std::string_view text) {
  const std::vector<std::string> sides = split(replaced(lower_case(text), "\u00D7", "x"), 'x');
  require(!sides.empty() && sides.size() <= 3, "'{}' is not a shape; write it as in 4x4x8 or 16x16",
          text);
  Coordinates shape = {1, 1, 1};
  std::int64_t nodes = 1;
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    const std::int64_t side = parse_integer(trimmed(sides[axis])).value_or(0);
    require(side >= 1, "'{}' is not a shape; write it as in 4x4x8 or 16x16", text);
    nodes *= std::min<std::int64_t>(side, kMostNodes + 1);
    require(nodes <= kMostNodes, "{} is larger than any pod: at most {} chips are simulated", text,
            kMostNodes);
    shape[axis] = static_cast<int>(side);
  }
  return shape;
}

std::string shape_text(const Coordinates& shape) {
  return fmt::format("{}x{}{}", shape[0], shape[1],
                     shape[2] == 1 ? "" : fmt::format("x{}", shape[2]));
}

Coordinates roundest_shape(int nodes, int axes) {
  Coordinates best = {nodes, 1, 1};
  for (int z = 1; z <= (axes > 2 ? nodes : 1) && z * z * z <= nodes; ++z) {
    for (int y = z; axes > 1 && y * y * z <= nodes; ++y) {
      if (nodes % (y * z) == 0) best = std::min(best, {nodes / y / z, y, z});
    }
  }
  return best;
}

bool can_twist(Coordinates shape) {
  std::ranges::sort(shape);
  return shape[2] == 2 * shape[0] && (shape[1] == shape[0] || shape[1] == shape[2]);
}

}  // namespace tvp
