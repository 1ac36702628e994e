#include "compiler/tpu/collectives/direct_collectives.h"

#include <map>
#include <numeric>

namespace tvp {
namespace {

// Links queue whole messages, so many small ones keep them busier than a few large ones.
constexpr std::int64_t kMessagesAChip = 512;
constexpr std::int64_t kSmallestPiece = 16 * kKiB;

// Steps of the golden ratio visit every other rank once, and mix near ones with far ones.
std::int64_t scattering_step(std::int64_t ranks) {
  std::int64_t step = 1 + ranks * 618 / 1000;
  while (std::gcd(step, ranks) != 1) ++step;
  return step;
}

}  // namespace

void all_to_all(ExchangeStream& exchange, const std::vector<int>& chips, const Expr& rank,
                const std::vector<Shuffle>& shuffles) {
  CommandStream& commands = exchange.commands();
  task::Builder& code = exchange.code();
  const std::int64_t ranks = std::ssize(chips);
  const std::int64_t bytes = size_of(exchange.type());
  const std::int64_t table = exchange.code().add_table({chips.begin(), chips.end()});
  std::map<int, Queues> engines;
  for (const Queues queue : {commands.prefetches(), commands.loads(), commands.stores()})
    engines.emplace(queue.first, queue);
  const auto cores = static_cast<std::int64_t>(exchange.chip().cores);
  std::int64_t& arrivals = exchange.arrivals(ExchangeStream::kAllToAllFlag);

  for (const Shuffle& shuffle : shuffles) {
    const TiledBox box(
        {shuffle.block}, {1},
        std::max(kSmallestPiece / bytes, ceil_div(shuffle.block, ceil_div(kMessagesAChip, ranks))));
    const std::int64_t messages = ranks * box.tiles();
    const auto send = [&](const Expr& message, Queues queue) {
      const TiledBox::Tile tile = box.tile(code, message / ranks);
      const Expr peer = code.let((message * scattering_step(ranks) + rank) % ranks);
      exchange.copy(tile, {(peer * shuffle.block + tile.offset) * bytes + shuffle.source, {1}},
                    {{(rank * shuffle.block + tile.offset) * bytes + shuffle.result, {1}},
                     code.entry_of(table, peer),
                     ExchangeStream::kAllToAllFlag},
                    {}, {}, queue);
    };
    code.loop(0, ceil_div(messages, cores * std::ssize(engines)), [&](const Expr& turn) {
      std::int64_t engine = 0;
      for (const auto& entry : engines) {
        code.scope([&] {
          const Expr message =
              code.let((turn * std::ssize(engines) + engine++) * cores + commands.core());
          code.when_zero(message / messages, [&] { send(message, entry.second); });
        });
      }
    });
    arrivals += messages;
  }
  exchange.end_phase([&](int) {
    return std::vector<ExchangeStream::Arrival>{{ExchangeStream::kAllToAllFlag, arrivals}};
  });
}

void degraded_all_reduce(ExchangeStream& exchange, const DegradedGrid& degraded,
                         std::int64_t source, std::int64_t result, std::int64_t elements) {
  constexpr int kFlag = ExchangeStream::kPartnerFlag;
  task::Builder& code = exchange.code();
  RingCollectives rings(exchange, degraded.grid, static_cast<int>(degraded.partners.size()), 0);
  const std::int64_t bytes = size_of(exchange.type());
  const Expr partner = exchange.own_entry(
      exchange.code().add_table({degraded.partners.begin(), degraded.partners.end()}), 1, 0);
  const Expr forwards = code.let(1 - rings.is_member());
  const Expr receives = code.let(smaller(partner + 1, 1) - forwards);
  const TiledBox box({elements}, {1},
                     std::max<std::int64_t>(kSmallestPiece / bytes, elements / 16));
  const std::int64_t landing = exchange.allocate(elements * bytes);
  const auto for_each_tile =
      [&](const Expr& takes_part,
          const std::function<void(const TiledBox::Tile&, const Expr& offset, const Expr& number)>&
              body) {
        code.when_zero(exchange.commands().core() + 1 - takes_part, [&] {
          code.loop(0, box.tiles(), [&](const Expr& number) {
            const TiledBox::Tile tile = box.tile(code, number);
            body(tile, code.let(tile.offset * bytes), number);
          });
        });
      };
  const auto send = [&](const Expr& takes_part, std::int64_t from, std::int64_t to) {
    for_each_tile(takes_part, [&](const TiledBox::Tile& tile, const Expr& offset, const Expr&) {
      exchange.copy(tile, {offset + from, {1}}, {{offset + to, {1}}, partner, kFlag}, {});
    });
  };

  send(forwards, source, landing);

  for_each_tile(receives, [&](const TiledBox::Tile& tile, const Expr& offset, const Expr& number) {
    exchange.copy(tile, {offset + source, {1}}, {{offset + result, {1}}}, {{kFlag, number + 1}},
                  {offset + landing});
  });
  exchange.end_phase();
  rings.all_reduce(code.let(receives * (result - source) + source), result,
                   ceil_div<std::int64_t>(elements, rings.size()));
  send(receives, result, result);
  exchange.end_phase(
      [&](int) { return std::vector<ExchangeStream::Arrival>{{kFlag, forwards * box.tiles()}}; });
}

}  // namespace tvp
