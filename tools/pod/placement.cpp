#include "tools/pod/placement.h"

#include <algorithm>
#include <map>
#include <stdexcept>

namespace tvp {
namespace {

class OpticalPlacement : public Placement {
 public:
  explicit OpticalPlacement(const PodConfig& pod) : config_(pod), pod_(pod) {}

  std::vector<int> find(const Lattice& slice, const std::vector<bool>& is_free,
                        std::span<const int> before) const override {
    const std::size_t count = slice.nodes() / (config_.cube * config_.cube * config_.cube);
    for (auto& [island, spares] : free_by_island(is_free)) {
      if (spares.size() < count) continue;
      // Cubes that still work keep their places.
      std::vector<int> cubes(count, -1);
      for (std::size_t i = 0; i < before.size(); ++i) {
        if (std::erase(spares, before[i]) > 0) cubes[i] = before[i];
      }
      auto spare = spares.begin();
      for (int& cube : cubes) cube = cube < 0 ? *spare++ : cube;
      return cubes;
    }
    return {};
  }

  int largest_slice(const std::vector<bool>& is_free) const override {
    std::size_t most = 0;
    for (const auto& [island, cubes] : free_by_island(is_free)) most = std::max(most, cubes.size());
    return static_cast<int>(most);
  }

  double setup_seconds() const override { return config_.switch_time; }

  std::vector<OpticalPod::Circuit> wire(const Lattice& slice, std::span<const int> cubes) override {
    std::vector<OpticalPod::Circuit> circuits = pod_.connect(slice, cubes);
    const Topology traced = pod_.trace(slice, cubes);
    for (int link = 0; link < slice.nodes() * kPorts; ++link) {
      if (traced.neighbour(link / kPorts, link % kPorts) !=
          slice.neighbour(link / kPorts, link % kPorts))
        throw std::logic_error("the optical switches give another topology");
    }
    return circuits;
  }

  void release(std::span<const int> cubes) override { pod_.disconnect(cubes); }

 private:
  std::map<int, std::vector<int>> free_by_island(const std::vector<bool>& is_free) const {
    std::map<int, std::vector<int>> islands;
    for (int cube = 0; cube < pod_.cubes(); ++cube) {
      if (is_free[cube]) islands[pod_.island_of(cube)].push_back(cube);
    }
    return islands;
  }

  PodConfig config_;
  OpticalPod pod_;
};

class StaticPlacement : public Placement {
 public:
  explicit StaticPlacement(const PodConfig& pod)
      : side_(static_cast<int>(pod.cube)), grid_{roundest_shape(pod.cubes())} {
    for (int corner = 0; corner < grid_.nodes(); ++corner) {
      const auto [x, y, z] = grid_.place_of(corner);
      boxes_.push_back({{x + 1, y + 1, z + 1}});
    }
    std::ranges::stable_sort(boxes_, std::greater(), &Lattice::nodes);
  }

  std::vector<int> find(const Lattice& slice, const std::vector<bool>& is_free,
                        std::span<const int> /*before*/) const override {
    Lattice box = {{slice.shape[0] / side_, slice.shape[1] / side_, slice.shape[2] / side_}};
    std::ranges::sort(box.shape);
    std::vector<int> cubes;
    do {
      cubes = first_fit(box, is_free);
    } while (cubes.empty() && std::ranges::next_permutation(box.shape).found);
    return cubes;
  }

  int largest_slice(const std::vector<bool>& is_free) const override {
    const auto free = std::count(is_free.begin(), is_free.end(), true);
    const auto box = std::ranges::find_if(boxes_, [&](const Lattice& candidate) {
      return candidate.nodes() <= free && !first_fit(candidate, is_free).empty();
    });
    return box == boxes_.end() ? 0 : box->nodes();
  }

 private:
  std::vector<int> first_fit(const Lattice& box, const std::vector<bool>& is_free) const {
    std::vector<int> cubes;
    for (int corner = 0; corner < grid_.nodes(); ++corner) {
      cubes.clear();
      const Coordinates start = grid_.place_of(corner);
      bool is_inside = true;
      for (int axis = 0; axis < 3; ++axis)
        is_inside = is_inside && start[axis] + box.shape[axis] <= grid_.shape[axis];
      for (int i = 0; is_inside && i < box.nodes(); ++i) {
        const int cube = corner + grid_.number_of(box.place_of(i));
        if (!is_free[cube]) break;
        cubes.push_back(cube);
      }
      if (std::ssize(cubes) == box.nodes()) return cubes;
    }
    return {};
  }

  int side_;
  Lattice grid_;
  std::vector<Lattice> boxes_;  // largest first
};

}  // namespace

std::unique_ptr<Placement> optical_placement(const PodConfig& pod) {
  return std::make_unique<OpticalPlacement>(pod);
}
std::unique_ptr<Placement> static_placement(const PodConfig& pod) {
  return std::make_unique<StaticPlacement>(pod);
}

}  // namespace tvp
