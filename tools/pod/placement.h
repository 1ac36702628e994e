#pragma once

#include <memory>
#include <span>
#include <vector>

#include "models/fabric/optical_pod.h"

namespace tvp {

// Which cubes can make a slice, and the wiring of those that do.
class Placement {
 public:
  virtual ~Placement() = default;

  // Empty if no free cubes will do. `before` has those that the job had until one of them failed.
  virtual std::vector<int> find(const Lattice& slice, const std::vector<bool>& is_free,
                                std::span<const int> before) const = 0;
  virtual int largest_slice(const std::vector<bool>& is_free) const = 0;  // in cubes
  virtual double setup_seconds() const { return 0; }
  virtual std::vector<OpticalPod::Circuit> wire(const Lattice& /*slice*/,
                                                std::span<const int> /*cubes*/) {
    return {};
  }
  virtual void release(std::span<const int> /*cubes*/) {}
};

// Any cubes that the switches reach, lowest numbers first.
std::unique_ptr<Placement> optical_placement(const PodConfig& pod);
// The cubes stand in a fixed grid, and a slice is a box in it, turned any way.
std::unique_ptr<Placement> static_placement(const PodConfig& pod);

}  // namespace tvp
