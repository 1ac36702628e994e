#pragma once

#include <span>
#include <vector>

#include "models/fabric/fabric_config.h"
#include "models/fabric/topology.h"

namespace tvp {

// Cubes of chips, wired electrically inside, whose faces meet in optical circuit switches.
//
// A bank has one switch for each axis and each position on a face. Both links at that position, on
// a cube's opposite faces, lead there. If one bank has too few ports for all cubes, each group of
// cubes gets its own. With one-to-many switches, the groups are half as large and each pair of them
// shares a bank; every link then chooses among its group's banks.
class OpticalPod {
 public:
  struct Circuit {
    int optical_switch;
    int from_port, to_port;
  };

  explicit OpticalPod(const PodConfig& config);

  int cubes() const { return cubes_; }
  int switches() const { return static_cast<int>(peers_.size()); }
  // Cubes can be in one slice only if this is the same for them.
  int island_of(int cube) const { return is_paired_ ? 0 : cube / group_size_; }

  // Joins free cubes into `slice`, whose sides are multiples of a cube's. They count x fastest.
  std::vector<Circuit> connect(const Lattice& slice, std::span<const int> cubes);
  void disconnect(std::span<const int> cubes);
  // Follows the light from each link of those cubes. Throws std::logic_error if any leaves them.
  Topology trace(const Lattice& slice, std::span<const int> cubes) const;

 private:
  static constexpr int kDark = -1;

  int bank_between(int cube, int other) const;
  int switch_of(int bank, int port, int position) const {
    return (bank * 3 + port / 2) * side_ * side_ + position;
  }
  int switch_port_of(int bank, int cube, int port) const;
  int cube_at(int bank, int switch_port) const;
  Lattice cube_lattice(const Lattice& slice) const;

  int side_;
  int cubes_;
  bool is_paired_;
  int group_size_;
  std::vector<std::array<int, 2>> banks_;  // the groups that each serves
  std::vector<std::vector<int>> peers_;    // for each switch, where each port's light goes
  std::vector<int> chosen_banks_;          // for each face of each cube
};

// The lattice that a platform's hardware gives a slice of this shape. Throws InputError.
Lattice slice_lattice(const IciConfig& ici, const PodConfig& pod, const Coordinates& shape,
                      bool is_twisted);
// That slice as it comes out of an empty pod, through the optical switches if it uses them.
Topology wire_slice(const IciConfig& ici, const PodConfig& pod, const Coordinates& shape,
                    bool is_twisted);

}  // namespace tvp
