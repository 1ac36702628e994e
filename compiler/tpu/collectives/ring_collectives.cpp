#include "compiler/tpu/collectives/ring_collectives.h"

#include <algorithm>

namespace tvp {
namespace {

// A chip's row of the table. Each axis has the last four.
enum Column : std::uint8_t { kIsMember, kRank, kPlace, kPosition, kNext, kPrevious };
constexpr int kAxisColumns = 4;
constexpr int kColumns = kPlace + 3 * kAxisColumns;

}  // namespace

RingCollectives::RingCollectives(ExchangeStream& exchange, RingGrid grid, int nodes)
    : exchange_(exchange),
      code_(exchange.code()),
      grid_(std::move(grid)),
      channels_(2 * grid_.axes.size(), {Channel::Kind::kFromPeer, std::vector(nodes, -1)}) {
  Shape table(nodes * kColumns);
  for (const std::vector<int>& group : grid_.groups) {
    for (int rank = 0; rank < size(); ++rank) {
      table[group[rank] * kColumns + kIsMember] = 1;
      table[group[rank] * kColumns + kRank] = rank;
    }
    int stride = 1;
    for (std::size_t axis = 0; axis < grid_.axes.size(); ++axis) {
      const std::vector<int>& order = grid_.axes[axis].order;
      const int side = static_cast<int>(order.size());
      for (int rank = 0; rank < size(); ++rank) {
        const int position = rank / stride % side;
        const auto chip = [&](int steps) {
          return group[rank + (order[(position + steps) % side] - position) * stride];
        };
        std::ranges::copy(std::array{order[position], position, chip(1), chip(side - 1)},
                          &table[chip(0) * kColumns + axis * kAxisColumns + kPlace]);
        channels_[2 * axis].peers[chip(0)] = chip(side - 1);
        channels_[2 * axis + 1].peers[chip(0)] = chip(1);
      }
      stride *= side;
    }
  }
  chip_table_ = exchange.code().add_table(table);
  for (const RingGrid::Axis& axis : grid_.axes)
    order_tables_.push_back(exchange.code().add_table({axis.order.begin(), axis.order.end()}));
}

Expr RingCollectives::is_member() { return own_entry(code_, chip_table_, kColumns, kIsMember); }
Expr RingCollectives::rank() { return own_entry(code_, chip_table_, kColumns, kRank); }

std::vector<RingCollectives::Lane> RingCollectives::lanes_with_flags(const std::vector<Part>& parts,
                                                                     std::size_t phase) {
  std::vector<Lane> lanes = lanes_of(parts, phase);
  for (Lane& lane : lanes)
    lane.flag = exchange_.flags().flag_of(channels_[2 * lane.axis + lane.half]);
  return lanes;
}

void RingCollectives::locate(Lane& lane, std::size_t phase) {
  const auto entry = [&](int axis, int column) {
    return own_entry(code_, chip_table_, kColumns, axis * kAxisColumns + column);
  };
  lane.position = entry(lane.axis, kPosition);
  lane.neighbour = entry(lane.axis, kNext + lane.half);
  lane.start = lane.part->first + lane.skipped;
  for (const int axis : std::span(lane.part->axes).first(phase))
    lane.start = lane.start + entry(axis, kPlace) * lane.part->strides[axis];
  lane.start = code_.let(lane.start);
}

Expr RingCollectives::shard_ahead(const Lane& lane, const Expr& steps) {
  const std::int64_t side = std::ssize(grid_.axes[lane.axis].order);
  const Expr position = (lane.half == 0 ? lane.position + steps : lane.position - steps) + side;
  return exchange_.code().entry_of(order_tables_[lane.axis], position % side) *
             lane.part->strides[lane.axis] +
         lane.start;
}

ExchangeStream::Arrival RingCollectives::arrival_of(const Lane& lane, const Expr& item) {
  return {lane.flag, larger(item + exchange_.flags().count(lane.flag) + 1, 0)};
}

// Every chip takes the items in this one order, and each waits only for earlier ones, so no queue
// can block another for good.
void RingCollectives::interleave(const std::vector<Lane*>& lanes,
                                 const std::function<std::int64_t(const Lane&)>& items_of,
                                 const std::function<void(Lane&, const Expr&)>& emit) {
  std::int64_t most = 0;
  for (const Lane* lane : lanes) most = std::max(most, items_of(*lane));
  code_.loop(0, most, [&](const Expr& turn) {
    for (Lane* lane : lanes) {
      const std::int64_t items = items_of(*lane);
      code_.scope([&] {
        const Expr item = items == most ? turn : code_.let((turn * items + most - 1) / most);
        code_.when_zero(items == most ? 0 : ((turn + 1) * items + most - 1) / most - item - 1,
                        [&] { emit(*lane, item); });
      });
    }
  });
}

// Sums for the farthest owner go first. From the second step on, they include what has arrived.
void RingCollectives::pass_on_sum(const Lane& lane, const Expr& item, const Expr& source) {
  const TiledBox& box = lane.box;
  const std::int64_t bytes = size_of(exchange_.type());
  const TiledBox::Tile tile = box.tile(code_, item);
  const Expr step = code_.let(item / box.tiles());
  const Expr own = code_.let((shard_ahead(lane, lane.hops - step) + tile.offset) * bytes + source);
  const Expr landing = code_.let(item * (box.tile_elements() * bytes) + lane.landing);
  const ExchangeStream::Target target = {{landing, box.dense_strides()}, lane.neighbour, lane.flag};
  code_.when_zero(step, [&] { exchange_.copy(tile, {own, box.strides()}, target, {}); });
  code_.when_zero(1 - smaller(step, 1), [&] {
    exchange_.copy(tile, {own, box.strides()}, target, {arrival_of(lane, item - box.tiles())},
                   {landing - box.tiles() * box.tile_elements() * bytes});
  });
}

void RingCollectives::reduce_phase(const std::vector<Part>& parts, std::size_t phase,
                                   const Expr& source, std::int64_t result) {
  const std::int64_t bytes = size_of(exchange_.type());

  std::vector<Lane> lanes = lanes_with_flags(parts, phase);

  for (Lane& lane : lanes) {
    lane.landing = exchange_.allocate(lane.items() * lane.box.tile_elements() * bytes);
  }

  on_own_lanes(lanes, phase, [&](std::vector<Lane*> own) {
    interleave(own, &Lane::items,
               [&](const Lane& lane, const Expr& item) { pass_on_sum(lane, item, source); });
    // The owner adds the last arrivals. Where two lanes meet, the parts take turns to use each
    // core.
    std::erase_if(own, [&](const Lane* lane) {
      return lane->shares_shard && lane->half != (lane->part - parts.data()) % 2;
    });
    interleave(
        own, [](const Lane& lane) { return lane.box.tiles(); },
        [&](const Lane& lane, const Expr& number) {
          const TiledBox::Tile tile = lane.box.tile(code_, number);
          const Expr offset = code_.let((shard_ahead(lane, 0) + tile.offset) * bytes);
          std::vector<Expr> landed;
          std::vector<ExchangeStream::Arrival> arrivals;
          for (const Lane& from : lanes) {
            if (&from != &lane && (from.part != lane.part || !lane.shares_shard)) continue;
            const Expr item = number + from.items() - from.box.tiles();
            landed.push_back(item * (from.box.tile_elements() * bytes) + from.landing);
            arrivals.push_back(arrival_of(from, item));
          }
          exchange_.copy(tile, {offset + source, lane.box.strides()},
                         {{offset + result, lane.box.strides()}}, arrivals, landed);
        });
  });
  for (const Lane& lane : lanes) exchange_.flags().count(lane.flag) += lane.items();
  exchange_.end_phase();
}

void RingCollectives::gather_phase(const std::vector<Part>& parts, std::size_t phase,
                                   std::int64_t buffer) {
  std::vector<Lane> lanes = lanes_with_flags(parts, phase);
  on_own_lanes(lanes, phase, [&](const std::vector<Lane*>& own) {
    interleave(own, &Lane::items, [&](const Lane& lane, const Expr& item) {
      const TiledBox::Tile tile = lane.box.tile(code_, item);
      const ExchangeStream::Place place = {
          code_.let((shard_ahead(lane, 0 - item / lane.box.tiles()) + tile.offset) *
                        size_of(exchange_.type()) +
                    buffer),
          lane.box.strides()};
      exchange_.copy(tile, place, {place, lane.neighbour, lane.flag},
                     {arrival_of(lane, item - lane.box.tiles())});
    });
  });
  std::array<std::vector<int>, 2> flags;
  for (const Lane& lane : lanes) {
    exchange_.flags().count(lane.flag) += lane.items();
    flags.at(lane.half).push_back(lane.flag);
  }
  end_phase_after(flags);
}

void RingCollectives::on_own_lanes(std::vector<Lane>& lanes, std::size_t phase,
                                   const std::function<void(const std::vector<Lane*>&)>& body) {
  exchange_.on_each_core([&](int core, int cores) {
    code_.when_zero(1 - is_member(), [&] {
      std::vector<Lane*> own;
      for (Lane& lane : lanes) {
        if (lane.half % cores == core) locate(*own.emplace_back(&lane), phase);
      }
      body(own);
    });
  });
}

void RingCollectives::copy_locally(const Expr& source, const Expr& target, std::int64_t elements) {
  exchange_.copy_locally(source, target, elements);
  exchange_.end_phase();
}

// The neighbour that sends forwards to this chip hears from it backwards, and the other way round.
void RingCollectives::handshake() {
  std::array<std::vector<int>, 2> flags;
  for (int axis = 0; axis < std::ssize(grid_.axes); ++axis) {
    for (int half = 0; half < (grid_.axes[axis].order.size() == 2 ? 1 : 2); ++half) {
      const int flag = exchange_.flags().flag_of(channels_[2 * axis + half]);
      code_.scope([&] {
        code_.when_zero(exchange_.commands().core() + 1 - is_member(), [&] {
          exchange_.signal(
              own_entry(code_, chip_table_, kColumns, axis * kAxisColumns + kNext + half), flag);
        });
      });
      ++exchange_.flags().count(flag);
      flags.at(half).push_back(flag);
    }
  }
  end_phase_after(flags);
}

// With a list of flags for each half. A chip that is in no group hears nothing.
void RingCollectives::end_phase_after(const std::array<std::vector<int>, 2>& flags) {
  exchange_.end_phase([&](int half) {
    const Expr takes_part = is_member();
    std::vector<ExchangeStream::Arrival> arrivals;
    for (const int flag : flags.at(half))
      arrivals.push_back({flag, takes_part * exchange_.flags().count(flag)});
    return arrivals;
  });
}

// A chip that ended a slab early would take the links from those that have not, so it waits.
void RingCollectives::begin_slab(std::int64_t slab) {
  if ((slab > 0 || exchange_.profile().has_ring_handshakes) && size() > 1) handshake();
}

void RingCollectives::reduce_pass(const Slabs& slabs, const Expr& source, std::int64_t result) {
  for (std::int64_t slab = 0; slab < slabs.count; ++slab) {
    begin_slab(slab);
    const std::vector<Part> parts = parts_of(slabs, slab);
    for (std::size_t phase = 0; phase < grid_.axes.size(); ++phase)
      reduce_phase(parts, phase, phase == 0 ? source : result, result);
  }
}

void RingCollectives::gather_pass(const Slabs& slabs, std::int64_t buffer) {
  for (std::int64_t slab = 0; slab < slabs.count; ++slab) {
    begin_slab(slab);
    const std::vector<Part> parts = parts_of(slabs, slab);
    for (std::size_t phase = grid_.axes.size(); phase-- > 0;) gather_phase(parts, phase, buffer);
  }
}

void RingCollectives::all_reduce(const Expr& source, std::int64_t result, std::int64_t shard) {
  if (size() == 1) return copy_locally(source, result, shard);
  const Slabs slabs = slabs_of(shard, false);
  reduce_pass(slabs, source, result);
  gather_pass(slabs, result);
}

void RingCollectives::reduce_scatter(const Expr& source, const Expr& result, std::int64_t shard) {
  if (size() == 1) return copy_locally(source, result, shard);
  const std::int64_t bytes = shard * size_of(exchange_.type());
  const std::int64_t sums = exchange_.allocate(size() * bytes);
  reduce_pass(slabs_of(shard, true), source, sums);
  code_.scope([&] { copy_locally(rank() * bytes + sums, result, shard); });
}

void RingCollectives::all_gather(const Expr& source, std::int64_t result, std::int64_t shard) {
  code_.scope(
      [&] { copy_locally(source, rank() * (shard * size_of(exchange_.type())) + result, shard); });
  gather_pass(slabs_of(shard, true), result);
}

}  // namespace tvp
