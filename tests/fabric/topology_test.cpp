#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "models/fabric/optical_pod.h"
#include "models/fabric/routing.h"

namespace tvp {
namespace {

constexpr std::array kAllWrap = {true, true, true};

// The published rule, and the mean hops and diameters that follow from it.
TEST(Lattice, ATwistShortensTheWays) {
  const Lattice small = {{4, 4, 8}, kAllWrap, true};
  const Lattice large = {{4, 8, 8}, kAllWrap, true};
  EXPECT_EQ(small.neighbour(small.number_of({3, 1, 6}), 0), small.number_of({0, 1, 2}));
  EXPECT_EQ(large.neighbour(large.number_of({3, 1, 6}), 0), large.number_of({0, 5, 2}));
  for (const auto& [lattice, mean] : {std::pair(small, 3.4375), std::pair(large, 4.3125)}) {
    const Topology topology(lattice);
    const std::vector<std::uint16_t>& hops = topology.hops_to(5);
    EXPECT_EQ(std::accumulate(hops.begin(), hops.end(), 0.0) / lattice.nodes(), mean);
    EXPECT_EQ(std::ranges::max(hops), 6);
  }
}

// A channel is a link and a class. Each maps to those that a packet on it may ask for next.
using Dependencies = std::map<int, std::set<int>>;

Dependencies safe_dependencies(const Topology& topology, bool merges_classes = false) {
  const Routing routing(topology);
  Dependencies graph;
  const auto walk = [&](int node, Route route) {
    int hops = 0;
    for (int held = -1; node != route.destination; ++hops) {
      const int port = routing.safe_port(node, route);
      const int channel = 2 * (node * kPorts + port) + (merges_classes ? 0 : route.vc_class);
      graph[std::exchange(held, channel)].insert(channel);
      node = topology.neighbour(node, port);
    }
    return hops;
  };
  for (const int to : topology.working_nodes()) {
    for (const int from : topology.working_nodes()) {
      for (const Coordinates& way : topology.lattice().shortest_ways(from, to)) {
        for (const bool coin : {false, true}) {
          const int hops = walk(from, {to, way, coin});
          EXPECT_TRUE(topology.has_holes() || hops == topology.hops_to(to)[from]);
        }
      }
    }
  }
  return graph;
}

// Takes away channels that wait for none. What is left lies on a cycle, or leads to one.
bool has_cycle(Dependencies graph) {
  const auto waits_for_none = [&](const auto& entry) {
    return std::ranges::none_of(entry.second, [&](int next) { return graph.contains(next); });
  };
  while (std::erase_if(graph, waits_for_none) > 0) {
  }
  return !graph.empty();
}

TEST(Routing, SafeRoutesAreShortestAndHaveNoCycleOfChannels) {
  for (const Lattice& lattice :
       {Lattice{{3, 5, 2}}, Lattice{{8, 5, 1}, {true, true}}, Lattice{{2, 3, 4}, kAllWrap},
        Lattice{{7, 4, 1}, {false, true}}, Lattice{{4, 4, 8}, kAllWrap, true},
        Lattice{{6, 3, 6}, kAllWrap, true}}) {
    EXPECT_FALSE(has_cycle(safe_dependencies(Topology(lattice)))) << lattice.describe();
  }
}

TEST(Routing, TheCheckFindsTheCycleOfATorusWithOneClass) {
  EXPECT_TRUE(has_cycle(safe_dependencies(Topology(Lattice{{4, 4, 1}, {true, true}}), true)));
}

TEST(Routing, RoutesAroundHolesHaveNoCycleOfChannels) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 10; ++trial) {
    Topology topology(Lattice{{4, 4, 3}, {trial % 2 == 0, true, true}});
    topology.kill_node(static_cast<int>(random() % 48));
    for (int i = 0; i < trial; ++i)
      topology.kill_link(static_cast<int>(random() % 48), static_cast<int>(random() % kPorts));
    topology.check_connected();
    EXPECT_FALSE(has_cycle(safe_dependencies(topology)));
  }
}

TEST(OpticalPod, TheLightFromAnyCubesGivesTheLattice) {
  std::mt19937 random(1);
  for (const std::uint64_t ports : {136, 40}) {
    OpticalPod pod({.chips = 4096, .cube = 4, .switch_ports = ports, .one_to_many = true});
    EXPECT_EQ(pod.switches(), ports == 136 ? 48 : 48 * 21);
    std::vector<int> cubes(64);
    std::iota(cubes.begin(), cubes.end(), 0);
    std::ranges::shuffle(cubes, random);
    std::vector<std::pair<Lattice, std::span<const int>>> slices;
    std::span<const int> left = cubes;
    for (const Lattice& slice :
         {Lattice{{4, 4, 4}, kAllWrap}, Lattice{{4, 8, 4}, kAllWrap, true},
          Lattice{{8, 8, 16}, kAllWrap, true}, Lattice{{12, 4, 20}, kAllWrap}}) {
      slices.emplace_back(slice, left.first(slice.nodes() / 64));
      left = left.subspan(slice.nodes() / 64);
      EXPECT_EQ(pod.connect(slice, slices.back().second).size(), 48 * slice.nodes() / 64);
    }
    for (const auto& [slice, own] : slices) {
      const Topology traced = pod.trace(slice, own);
      for (int link = 0; link < slice.nodes() * kPorts; ++link)
        ASSERT_EQ(traced.neighbour(link / kPorts, link % kPorts),
                  slice.neighbour(link / kPorts, link % kPorts));
    }
  }
}

TEST(OpticalPod, ASharedCubeOrALeakingLinkIsNoticed) {
  OpticalPod pod({.chips = 4096, .cube = 4, .switch_ports = 136});
  const Lattice one = {{4, 4, 4}, kAllWrap};
  pod.connect({{4, 4, 8}, kAllWrap}, std::array{3, 9});
  EXPECT_THROW(pod.trace(one, std::array{3}), std::logic_error);
  EXPECT_THROW(pod.connect(one, std::array{9}), std::logic_error);
}

}  // namespace
}  // namespace tvp
