#include "models/fabric/network.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "models/fabric/link_errors.h"
#include "platforms/platform.h"

namespace tvp {
namespace {

using testing::HasSubstr;
using testing::Optional;

// When each message arrived, by tag. Checks that its head was announced once, and in good time.
std::multimap<std::uint64_t, Cycles> play(Network& network, const std::vector<Message>& messages) {
  std::multimap<std::uint64_t, Cycles> arrivals;
  std::multimap<std::uint64_t, std::pair<Cycles, Cycles>> heads;
  network.on_head = [&](const Delivery& delivery, Cycles head_at, Cycles tail_at) {
    EXPECT_GE(head_at, network.now());
    heads.emplace(delivery.message.tag, std::pair(head_at, tail_at));
  };
  network.on_delivery = [&](const Delivery& delivery) {
    const auto head = heads.extract(delivery.message.tag);
    ASSERT_FALSE(head.empty());
    EXPECT_LE(head.mapped().first, network.now());
    EXPECT_THAT(head.mapped().second, testing::AnyOf(kNever, network.now()));
    arrivals.emplace(delivery.message.tag, network.now());
  };
  for (const Message& message : messages) network.send(message);
  while (network.next_event() != kNever) network.run_until(network.next_event() + 1);
  EXPECT_TRUE(heads.empty() || network.failure());
  return arrivals;
}

TEST(Network, ALonePacketTakesFiveCyclesAHopAndTenMore) {
  const Topology mesh(Lattice{{8, 8, 1}});
  for (const char* setting : {"ici.model=flow", "ici.model=packet", "ici.routing=adaptive"}) {
    const IciConfig config = load_platform("noc-router", {setting}).ici;
    for (const auto& [destination, hops] : {std::pair(0, 0), std::pair(1, 1), std::pair(63, 14)}) {
      EXPECT_EQ(
          play(*make_network(config, mesh, 1), {{0, destination, 4 * config.flit}}).begin()->second,
          5 * hops + 10)
          << setting;
    }
  }
}

TEST(Network, ARingDeadlocksWithOneVirtualChannelAndDrainsWithTwo) {
  const Topology ring(Lattice{{5, 1, 1}, {true}});
  for (const int vcs : {1, 2}) {
    const IciConfig config = load_platform("noc-router", {"ici.vcs=" + std::to_string(vcs),
                                                          "ici.vc_flits=2", "ici.packet_flits=16"})
                                 .ici;
    std::vector<Message> messages;
    for (int node = 0; node < 5; ++node)
      messages.push_back({node, (node + 2) % 5, 16 * config.flit});
    const std::unique_ptr<Network> network = make_packet_network(config, ring, 1);
    EXPECT_EQ(play(*network, messages).size(), vcs == 1 ? 0 : 5);
    EXPECT_EQ(network->failure().value_or("").starts_with("deadlock"), vcs == 1);
  }
}

TEST(Network, EveryMessageOfAFloodArrivesOnce) {
  std::mt19937 random(1);
  const auto one_of = [&](const std::string& key, const std::vector<std::string>& values) {
    return "ici." + key + "=" + values[random() % values.size()];
  };
  for (int trial = 0; trial < 60; ++trial) {
    const std::vector<std::string> settings = {
        one_of("model", {"flow", "packet", "packet"}),
        one_of("routing", {"dor", "adaptive", "random"}),
        one_of("arbitration", {"round_robin", "oldest_first"}),
        one_of("vcs", {"3", "4"}),
        one_of("vc_flits", {"1", "3", "8"}),
        one_of("lanes", {"1", "2"}),
        one_of("host_ports", {"1", "6"}),
        one_of("priority_size", {"0", "64"}),
        one_of("error_rate", {"0", "0.02"})};
    SCOPED_TRACE(testing::PrintToString(settings));
    // The flow model passes over the routers' keys, which only a listing accepts beside it.
    const IciConfig config = load_platform("noc-router", settings, PlatformUse::kListing).ici;
    Topology topology(std::array{Lattice{{5, 4, 1}}, Lattice{{6, 3, 2}, {true, true, true}},
                                 Lattice{{3, 3, 6}, {true, true, true}, true}}[trial % 3]);
    if (trial % 2 == 0) topology.kill_node(7);
    topology.damage_link(0, 0, {.slowdown = 10});
    const std::vector<int> nodes = topology.working_nodes();
    std::vector<Message> messages;
    for (std::uint64_t tag = 0; tag < 1500; ++tag)
      messages.push_back(
          {nodes[random() % nodes.size()], nodes[random() % nodes.size()], random() % 700, tag});
    const std::unique_ptr<Network> network = make_network(config, topology, trial);
    const std::multimap<std::uint64_t, Cycles> arrivals = play(*network, messages);
    ASSERT_EQ(network->failure(), std::nullopt);
    for (const Message& message : messages) ASSERT_EQ(arrivals.count(message.tag), 1);
    EXPECT_EQ(network->stats().retries > 0, config.error_rate > 0);
  }
}

TEST(Network, ALinkThatDamagesEveryFlitGivesUp) {
  Topology line(Lattice{{2, 1, 1}});
  line.damage_link(0, 0, {.error_rate = 1});
  for (const char* model : {"ici.model=flow", "ici.model=packet"}) {
    const IciConfig config = load_platform("noc-router", {model}).ici;
    const std::unique_ptr<Network> network = make_network(config, line, 1);
    EXPECT_THAT(play(*network, {{0, 1, 8}}), testing::IsEmpty());
    EXPECT_THAT(network->failure(), Optional(HasSubstr("port x+ of chip [0, 0, 0]")));
  }
}

TEST(Network, TheCrcIsEthernets) {
  EXPECT_EQ(flit_crc(std::as_bytes(std::span("123456789", 9))), 0xCBF43926);
}

TEST(Network, ASmallMessagePassesLargeOnesInBothLanesOfRockport) {
  const Topology line(Lattice{{4, 1, 1}});
  const auto small_arrives = [&](const char* setting) {
    const IciConfig config = load_platform("rockport", {setting}).ici;
    return play(*make_network(config, line, 1),
                {{0, 3, 1 << 16, 0}, {0, 3, 1 << 16, 0}, {0, 3, 8, 1}})
        .find(1)
        ->second;
  };
  EXPECT_LT(10 * small_arrives("ici.priority_size=64"), small_arrives("ici.priority_size=0"));
}

// 2 (tuning + conversion and fibre + bytes / rate), in cycles of 5.12 ns.
TEST(AwgSwitch, ALonePacketTakesBothStagesTime) {
  const IciConfig config = load_platform("awg-switch").ici;
  EXPECT_EQ(play(*make_awg_switch(config), {{37, 200, 1024}}).begin()->second, 2 * (2 + 10 + 16));
}

}  // namespace
}  // namespace tvp
