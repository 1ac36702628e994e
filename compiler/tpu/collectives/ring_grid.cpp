#include "compiler/tpu/collectives/ring_grid.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace tvp {
namespace {

// A line doubles back into a ring as 0, 2, 4, ..., 5, 3, 1.
void add_axis(RingGrid& grid, int size, bool is_closed) {
  if (size == 1) return;
  RingGrid::Axis& axis = grid.axes.emplace_back(RingGrid::Axis{{}, is_closed});
  for (int i = 0; i < size; ++i)
    axis.order.push_back(is_closed ? i : std::min(2 * i, 2 * (size - 1 - i) + 1));
}

// Groups of `counts` chips along the axes, `steps` apart.
RingGrid box_grid(const Lattice& lattice, const Coordinates& steps, const Coordinates& counts) {
  RingGrid grid;
  for (int axis = 0; axis < 3; ++axis)
    add_axis(grid, counts[axis],
             lattice.has_ring(axis) && steps[axis] * counts[axis] == lattice.shape[axis]);
  std::map<Coordinates, std::vector<int>> by_corner;
  for (int node = 0; node < lattice.nodes(); ++node) {
    Coordinates corner = lattice.place_of(node);
    for (int axis = 0; axis < 3; ++axis)
      corner[axis] -= corner[axis] / steps[axis] % counts[axis] * steps[axis];
    by_corner[corner].push_back(node);
  }
  for (auto& [corner, group] : by_corner) grid.groups.push_back(std::move(group));
  return grid;
}

// Each node is a neighbour of the one before.
std::vector<int> snake_through(const Lattice& lattice) {
  std::vector<int> nodes;
  for (int i = 0; i < lattice.nodes(); ++i) {
    auto [x, y, z] = lattice.place_of(i);
    if (i / lattice.shape[0] % 2 == 1) x = lattice.shape[0] - 1 - x;
    if (z % 2 == 1) y = lattice.shape[1] - 1 - y;
    nodes.push_back(lattice.number_of({x, y, z}));
  }
  return nodes;
}

std::vector<int> working_snake(const Topology& topology) {
  std::vector<int> nodes = snake_through(topology.lattice());
  std::erase_if(nodes, [&](int node) { return !topology.works(node); });
  return nodes;
}

bool all_work(const Topology& topology) {
  return std::ssize(topology.working_nodes()) == topology.nodes();
}

std::optional<DegradedGrid> with_lines_along(const Topology& topology, int axis) {
  const Lattice& lattice = topology.lattice();
  Lattice face = lattice;
  face.shape[axis] = 1;
  std::vector<int> members;
  std::vector<int> others;
  for (const int start : snake_through(face)) {
    std::vector<int> line;
    for (Coordinates at = face.place_of(start); at[axis] < lattice.shape[axis]; ++at[axis]) {
      if (topology.works(lattice.number_of(at))) line.push_back(lattice.number_of(at));
    }
    std::ranges::copy(
        line, std::back_inserter(std::ssize(line) == lattice.shape[axis] ? members : others));
  }
  if (members.size() < others.size()) return std::nullopt;

  DegradedGrid result = {{{}, {members}}, std::vector(lattice.nodes(), -1)};
  add_axis(result.grid, lattice.shape[axis], lattice.has_ring(axis));
  add_axis(result.grid, static_cast<int>(members.size()) / lattice.shape[axis], false);
  for (const int chip : others) {
    const std::vector<std::uint16_t>& hops = topology.hops_to(chip);
    const auto nearest = std::ranges::min_element(
        members, {}, [&](int member) { return std::pair(hops[member], member); });
    result.partners[chip] = *nearest;
    result.partners[*nearest] = chip;
    members.erase(nearest);
  }
  return result;
}

}  // namespace

RingGrid whole_slice(const Topology& topology) {
  if (all_work(topology)) return box_grid(topology.lattice(), {1, 1, 1}, topology.lattice().shape);
  RingGrid grid = {{}, {topology.working_nodes()}};
  add_axis(grid, grid.size(), true);
  const std::vector<int> snake = working_snake(topology);
  for (RingGrid::Axis& axis : grid.axes) {
    for (int& place : axis.order)
      place = static_cast<int>(std::ranges::lower_bound(grid.groups[0], snake[place]) -
                               grid.groups[0].begin());
  }
  return grid;
}

std::array<RingGrid, 2> parallel_groups(const Topology& topology, int tensor) {
  const Lattice& lattice = topology.lattice();
  if (all_work(topology)) {
    Coordinates box = {};
    Coordinates boxes = {};
    for (int axis = 0; axis < 3; ++axis) {
      box[axis] = std::gcd(tensor, lattice.shape[axis]);
      boxes[axis] = lattice.shape[axis] / box[axis];
      tensor /= box[axis];
    }
    return {box_grid(lattice, box, boxes), box_grid(lattice, {1, 1, 1}, box)};
  }
  const std::vector<int> chips = working_snake(topology);
  const int data = static_cast<int>(chips.size()) / tensor;
  std::array<RingGrid, 2> grids = {
      {{{}, std::vector<std::vector<int>>(tensor)}, {{}, std::vector<std::vector<int>>(data)}}};
  add_axis(grids[0], data, false);
  add_axis(grids[1], tensor, false);
  for (int i = 0; i < std::ssize(chips); ++i) {
    grids[0].groups[i % tensor].push_back(chips[i]);
    grids[1].groups[i / tensor].push_back(chips[i]);
  }
  return grids;
}

std::optional<DegradedGrid> degraded_grid(const Topology& topology) {
  for (int axis = 0; axis < 3 && !all_work(topology); ++axis) {
    if (topology.lattice().shape[axis] == 1) continue;
    if (std::optional<DegradedGrid> grid = with_lines_along(topology, axis)) return grid;
  }
  return std::nullopt;
}

}  // namespace tvp
