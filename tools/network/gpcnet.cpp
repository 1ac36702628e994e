#include "tools/network/gpcnet.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <random>

#include "support/input_error.h"

namespace tvp {
namespace {

constexpr std::uint64_t kWordBytes = 8;
constexpr std::uint64_t kCongestorBytes = 4096;
constexpr std::uint64_t kLargeBytes = 131'072;
constexpr int kLargeMessages = 8;

// What a rank sends on entering a step, and how many messages of that step it then waits for.
struct Step {
  std::vector<std::pair<int, std::uint64_t>> sends = {};  // rank and bytes
  int receives = 0;
  std::optional<std::uint64_t> reply =
      std::nullopt;  // bytes that the other side's hardware answers with
};

// Ranks that each repeat a round of steps.
struct Exchange {
  std::vector<int> nodes;
  int steps;
  std::function<Step(int rank, int step)> step;
};

int barrier_steps(int ranks) { return std::bit_width(static_cast<unsigned>(ranks - 1)); }
Step dissemination(int rank, int step, int ranks) {
  return {{{(rank + (1 << step)) % ranks, kWordBytes}}, 1};
}

Step ring_exchange(int rank, int ranks, std::uint64_t bytes, int messages) {
  Step step = {.receives = 2 * messages};
  for (int i = 0; i < 2 * messages; ++i)
    step.sends.emplace_back((rank + (i % 2 == 0 ? 1 : ranks - 1)) % ranks, bytes);
  return step;
}

Exchange canary(std::size_t which, const std::vector<int>& nodes) {
  const int ranks = static_cast<int>(nodes.size());
  if (which == 0)
    return {nodes, 1, [=](int rank, int) { return ring_exchange(rank, ranks, kWordBytes, 1); }};
  if (which == 2)
    return {nodes, barrier_steps(ranks),
            [=](int rank, int step) { return dissemination(rank, step, ranks); }};
  return {nodes, 1 + barrier_steps(ranks), [=](int rank, int step) {
            return step == 0 ? ring_exchange(rank, ranks, kLargeBytes, kLargeMessages)
                             : dissemination(rank, step - 1, ranks);
          }};
}

// All-to-all, and then with rank 0: two-sided incast, put incast and broadcast by gets.
Exchange congestor(int which, const std::vector<int>& nodes) {
  const int ranks = static_cast<int>(nodes.size());
  if (which == 0) {
    return {nodes, ranks - 1, [=](int rank, int step) {
              const int partner =
                  std::has_single_bit(nodes.size()) ? rank ^ (step + 1) : (rank + step + 1) % ranks;
              return Step{{{partner, kCongestorBytes}}, 1};
            }};
  }
  if (which == 1) {
    return {nodes, 2, [=](int rank, int step) {
              if (rank != 0) return step == 0 ? Step{{{0, kCongestorBytes}}} : Step{.receives = 1};
              Step root = {.receives = step == 0 ? ranks - 1 : 0};
              for (int other = 1; step == 1 && other < ranks; ++other)
                root.sends.emplace_back(other, kWordBytes);
              return root;
            }};
  }
  const auto [asked, answered] =
      which == 2 ? std::pair(kCongestorBytes, kWordBytes) : std::pair(kWordBytes, kCongestorBytes);
  return {nodes, 1, [out = asked, back = answered](int rank, int) {
            return rank == 0 ? Step{.receives = 1} : Step{{{0, out}}, 1, back};
          }};
}

// Runs exchanges side by side on one network.
class Machine {
 public:
  explicit Machine(Network& network) : network_(network) {
    network.on_delivery = [this](const Delivery& delivery) {
      arrived_.push_back(delivery.message);
    };
  }

  // `rounds` may be kNever.
  void start(const Exchange& exchange, std::uint64_t rounds) {
    const auto shared = std::make_shared<Exchange>(exchange);
    for (int rank = 0; rank < std::ssize(exchange.nodes); ++rank)
      ranks_[exchange.nodes[rank]] = {shared, rank, rounds, network_.now()};
    for (const int node : exchange.nodes) proceed(ranks_[node]);
  }

  // Returns each round's clocks, but for each rank's first `warm_up`.
  std::vector<double> finish(const Exchange& exchange, std::size_t warm_up) {
    std::vector<double> samples;
    for (const int node : exchange.nodes) {
      const Rank& rank = ranks_[node];
      while (rank.times.size() < rank.rounds && !network_.failure()) step();
      samples.insert(samples.end(),
                     rank.times.begin() + static_cast<int>(std::min(warm_up, rank.times.size())),
                     rank.times.end());
    }
    return samples;
  }

  void step() {
    network_.run_until(network_.next_event() + 1);
    for (const Message& message : std::exchange(arrived_, {})) {
      const std::uint64_t number = message.tag % bit(kReplyShift);
      if (const std::uint64_t reply = message.tag >> kReplyShift; reply > 0) {
        network_.send({message.destination, message.source, reply, number});
      } else if (const auto rank = ranks_.find(message.destination); rank != ranks_.end()) {
        --rank->second.awaited[number];
        proceed(rank->second);
      }
    }
  }

  void stop() {
    ranks_.clear();
    while (network_.next_event() != kNever) step();
  }

 private:
  // A tag holds the step's number, and above it the size of any reply.
  static constexpr int kReplyShift = 40;

  struct Rank {
    std::shared_ptr<Exchange> exchange;
    int rank = 0;
    std::uint64_t rounds = 0;
    Cycles round_began = 0;
    std::uint64_t step = 0;
    bool has_sent = false;
    std::map<std::uint64_t, int> awaited = {};  // by step; negative for messages that came early
    std::vector<double> times = {};
  };

  void proceed(Rank& rank) {
    const Exchange& exchange = *rank.exchange;
    while (rank.times.size() < rank.rounds) {
      if (!std::exchange(rank.has_sent, true)) {
        const Step step = exchange.step(rank.rank, static_cast<int>(rank.step % exchange.steps));
        for (const auto& [to, bytes] : step.sends)
          network_.send({exchange.nodes[rank.rank], exchange.nodes[to], bytes,
                         step.reply.value_or(0) << kReplyShift | rank.step});
        rank.awaited[rank.step] += step.receives;
      }
      if (rank.awaited[rank.step] > 0) return;
      rank.awaited.erase(rank.step);
      rank.has_sent = false;
      if (++rank.step % exchange.steps == 0)
        rank.times.push_back(
            static_cast<double>(network_.now() - std::exchange(rank.round_began, network_.now())));
    }
  }

  Network& network_;
  std::map<int, Rank> ranks_;  // by node
  std::vector<Message> arrived_;
};

// std::shuffle differs between libraries.
void shuffle(std::vector<int>& nodes, std::mt19937_64& random) {
  for (std::size_t i = 1; i < nodes.size(); ++i) std::swap(nodes[i], nodes[random() % (i + 1)]);
}

// Far fewer rounds than the real program's, since a simulation has no noise to average away.
CanaryResult::Figures measure(Machine& machine, std::size_t which, std::vector<int> nodes,
                              std::uint64_t seed) {
  const bool is_bandwidth = which == 1;
  std::mt19937_64 random(seed);
  std::vector<double> samples;
  for (int ordering = 0; ordering < (is_bandwidth ? 2 : 5); ++ordering) {
    shuffle(nodes, random);
    const Exchange exchange = canary(which, nodes);
    machine.start(exchange, is_bandwidth ? 1 : 22);
    for (const double clocks : machine.finish(exchange, is_bandwidth ? 0 : 2))
      samples.push_back(is_bandwidth ? 2 * kLargeMessages * kLargeBytes / clocks
                        : which == 0 ? clocks / 2
                                     : clocks);
  }
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const std::size_t worst = samples.size() / 100;
  return {
      std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size()),
      samples[is_bandwidth ? worst : samples.size() - 1 - worst]};
}

}  // namespace

GpcnetResult run_gpcnet(Network& network, std::vector<int> nodes, std::uint64_t seed,
                        const std::function<void(double)>& on_progress) {
  require(nodes.size() >= 10, "gpcnet needs at least 10 nodes");
  std::mt19937_64 random(seed);
  shuffle(nodes, random);
  const std::size_t congestors = nodes.size() * 4 / 5;
  const std::vector<int> canaries(nodes.begin() + static_cast<int>(congestors), nodes.end());
  GpcnetResult result = {
      canaries.size(),
      congestors,
      {{{"ring_latency", false}, {"ring_bandwidth", true}, {"allreduce", false}}}};
  Machine machine(network);
  for (const bool is_loaded : {false, true}) {
    for (int which = 0; is_loaded && which < 4; ++which) {
      std::vector<int> group;
      for (std::size_t i = which; i < congestors; i += 4) group.push_back(nodes[i]);
      machine.start(congestor(which, group), kNever);
    }
    const std::uint64_t warm = network.stats().delivered + (is_loaded ? 10 * congestors : 0);
    while (network.stats().delivered < warm && !network.failure()) machine.step();
    for (std::size_t which = 0; which < 3; ++which) {
      on_progress(static_cast<double>(which + (is_loaded ? 3 : 0)) / 6);
      (is_loaded ? result.canaries[which].loaded : result.canaries[which].isolated) =
          measure(machine, which, canaries, seed);
    }
  }
  machine.stop();
  return result;
}

}  // namespace tvp
