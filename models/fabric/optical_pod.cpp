#include "models/fabric/optical_pod.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "support/input_error.h"

namespace tvp {

OpticalPod::OpticalPod(const PodConfig& config)
    : side_(static_cast<int>(config.cube)),
      cubes_(config.cubes()),
      is_paired_(config.one_to_many && std::cmp_greater(2 * cubes_, config.switch_ports)),
      group_size_(static_cast<int>(config.switch_ports) / (is_paired_ ? 4 : 2)),
      chosen_banks_(cubes_ * kPorts, kDark) {
  const int groups = ceil_div(cubes_, group_size_);
  if (!is_paired_) group_size_ = ceil_div(cubes_, groups);
  for (int first = 0; first < groups; ++first) {
    if (!is_paired_) banks_.push_back({first, first});
    for (int second = first + 1; is_paired_ && second < groups; ++second)
      banks_.push_back({first, second});
  }
  peers_.assign(banks_.size() * 3 * side_ * side_, std::vector(config.switch_ports, kDark));
}

int OpticalPod::bank_between(int cube, int other) const {
  const auto bank = std::ranges::find_if(banks_, [&](const std::array<int, 2>& groups) {
    return std::ranges::count(groups, cube / group_size_) > 0 &&
           std::ranges::count(groups, other / group_size_) > 0;
  });
  if (bank == banks_.end()) throw std::logic_error("no optical switch reaches both cubes");
  return static_cast<int>(bank - banks_.begin());
}

int OpticalPod::switch_port_of(int bank, int cube, int port) const {
  const int place = cube % group_size_ + (cube / group_size_ == banks_[bank][0] ? 0 : group_size_);
  return 2 * place + port % 2;
}

int OpticalPod::cube_at(int bank, int switch_port) const {
  return banks_[bank][switch_port / 2 / group_size_] * group_size_ + switch_port / 2 % group_size_;
}

Lattice OpticalPod::cube_lattice(const Lattice& slice) const {
  Lattice lattice = slice;
  for (int& side : lattice.shape) side /= side_;
  return lattice;
}

std::vector<OpticalPod::Circuit> OpticalPod::connect(const Lattice& slice,
                                                     std::span<const int> cubes) {
  const Lattice lattice = cube_lattice(slice);
  std::vector<Circuit> circuits;
  for (int place = 0; place < lattice.nodes(); ++place) {
    for (int port = 0; port < kPorts; port += 2) {
      const int cube = cubes[place];
      const int next = cubes[lattice.neighbour(place, port)];
      const int bank = bank_between(cube, next);
      chosen_banks_[cube * kPorts + port] = chosen_banks_[next * kPorts + opposite(port)] = bank;
      for (int position = 0; position < side_ * side_; ++position) {
        const auto [number, from, to] = circuits.emplace_back(
            Circuit{switch_of(bank, port, position), switch_port_of(bank, cube, port),
                    switch_port_of(bank, next, opposite(port))});
        if (std::exchange(peers_[number][from], to) != kDark ||
            std::exchange(peers_[number][to], from) != kDark) {
          throw std::logic_error("a port of an optical switch is taken twice");
        }
      }
    }
  }
  return circuits;
}

void OpticalPod::disconnect(std::span<const int> cubes) {
  for (const int cube : cubes) {
    for (int port = 0; port < kPorts; ++port) {
      const int bank = std::exchange(chosen_banks_[cube * kPorts + port], kDark);
      for (int position = 0; bank != kDark && position < side_ * side_; ++position)
        peers_[switch_of(bank, port, position)][switch_port_of(bank, cube, port)] = kDark;
    }
  }
}

Topology OpticalPod::trace(const Lattice& slice, std::span<const int> cubes) const {
  const Lattice places = cube_lattice(slice);
  const Lattice inside = {{side_, side_, side_}};
  std::vector<int> place_of(cubes_, kDark);
  for (int place = 0; place < places.nodes(); ++place) place_of[cubes[place]] = place;
  std::vector<int> neighbours;
  for (int link = 0; link < slice.nodes() * kPorts; ++link) {
    const int port = link % kPorts;
    const int axis = port / 2;
    Coordinates chip = slice.place_of(link / kPorts);
    Coordinates corner = {chip[0] / side_, chip[1] / side_, chip[2] / side_};
    for (int& coordinate : chip) coordinate %= side_;
    if (inside.is_at_edge(chip, port)) {
      const int cube = cubes[places.number_of(corner)];
      const int bank = chosen_banks_[cube * kPorts + port];
      const int position = chip[(axis + 1) % 3] * side_ + chip[(axis + 2) % 3];
      const int peer =
          bank == kDark ? kDark
                        : peers_[switch_of(bank, port, position)][switch_port_of(bank, cube, port)];
      if (peer == kDark || place_of[cube_at(bank, peer)] == kDark)
        throw std::logic_error("a link leads out of its slice");
      corner = places.place_of(place_of[cube_at(bank, peer)]);
      chip[axis] = peer % 2 == 0 ? side_ - 1 : 0;
    } else {
      chip[axis] += port % 2 == 0 ? 1 : -1;
    }
    neighbours.push_back(slice.number_of(
        {corner[0] * side_ + chip[0], corner[1] * side_ + chip[1], corner[2] * side_ + chip[2]}));
  }
  return {slice, std::move(neighbours)};
}

Lattice slice_lattice(const IciConfig& ici, const PodConfig& pod, const Coordinates& shape,
                      bool is_twisted) {
  Lattice lattice = {shape, {}, is_twisted};
  const auto axes = std::ranges::count_if(shape, [](int side) { return side > 1; });
  require(std::cmp_less_equal(2 * axes, ici.ports),
          "a {} slice needs {} ports on each chip, and ici.ports is {}", shape_text(shape),
          2 * axes, ici.ports);
  const std::uint64_t breadth = lattice.nodes() / std::ranges::max(shape);
  const std::uint64_t most = pod.chips * (breadth <= pod.ring ? pod.joined : 1);
  require(std::cmp_less_equal(lattice.nodes(), most), "a {} slice has {} chips, and the pod has {}",
          shape_text(shape), lattice.nodes(), most);
  const bool is_cubes =
      pod.cube > 0 && std::ranges::all_of(shape, [&](int side) { return side % pod.cube == 0; });
  for (int axis = 0; axis < 3; ++axis)
    lattice.wraps[axis] = is_cubes || (shape[axis] > 1 && std::cmp_equal(shape[axis], pod.ring));
  require(!is_twisted || pod.cube > 0,
          "a twist needs optical switches, and this platform has none");
  require(!is_twisted || (is_cubes && can_twist(shape)),
          "{} has no twist: that takes k x k x 2k or k x 2k x 2k, with k a multiple of {}",
          shape_text(shape), pod.cube);
  if (is_cubes) {
    const OpticalPod optics(pod);
    const auto last = static_cast<int>(lattice.nodes() / (pod.cube * pod.cube * pod.cube)) - 1;
    require(last < optics.cubes() && optics.island_of(last) == 0,
            "no optical switch reaches all {} cubes of a {} slice; see pod.switch_ports and "
            "pod.one_to_many",
            last + 1, shape_text(shape));
  }
  return lattice;
}

Topology wire_slice(const IciConfig& ici, const PodConfig& pod, const Coordinates& shape,
                    bool is_twisted) {
  const Lattice lattice = slice_lattice(ici, pod, shape, is_twisted);
  if (pod.cube == 0 || std::ranges::any_of(shape, [&](int side) { return side % pod.cube != 0; }))
    return Topology(lattice);
  std::vector<int> cubes(lattice.nodes() / (pod.cube * pod.cube * pod.cube));
  std::iota(cubes.begin(), cubes.end(), 0);
  OpticalPod optics(pod);
  optics.connect(lattice, cubes);
  return optics.trace(lattice, cubes);
}

}  // namespace tvp
