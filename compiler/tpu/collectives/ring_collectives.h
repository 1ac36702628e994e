#pragma once

#include "compiler/tpu/collectives/exchange_stream.h"
#include "compiler/tpu/collectives/ring_grid.h"

namespace tvp {

// Reduce-scatter and all-gather over a grid of rings, an axis at a time.
//
// The data is cut into one part for each axis, and each part starts on another, so all links work
// at once. Each call comes between ExchangeStream's begin() and end(). A shard is one rank's
// elements.
class RingCollectives {
 public:
  // Chips that are in no group pass the time.
  RingCollectives(ExchangeStream& exchange, RingGrid grid, int nodes);

  int size() const { return grid_.size(); }
  const RingGrid& grid() const { return grid_; }
  const std::vector<Channel>& channels() const { return channels_; }
  // 1 or 0.
  Expr is_member();
  Expr rank();

  // What an all-reduce, or a reduce-scatter, will allocate.
  std::int64_t scratch_bytes(std::int64_t shard, bool scatters) const;

  // Tells the neighbours that they may write to this chip, and waits until they have said the same.
  // Under `compiler.ring_handshakes`, the collectives below do so themselves.
  void handshake();

  // Both buffers have room for size() shards. They may be the same.
  void all_reduce(const Expr& source, std::int64_t result, std::int64_t shard);
  void reduce_scatter(const Expr& source, const Expr& result, std::int64_t shard);
  void all_gather(const Expr& source, std::int64_t result, std::int64_t shard);

 private:
  // Each shard is cut into so many equal slabs, but for a shorter last one. They go one by one.
  struct Slabs {
    std::int64_t shard, count;
    bool keeps_rank_order;  // an all-reduce is free to choose which chip owns an element
  };
  // Some of each slab's elements, and the order in which they take the axes.
  struct Part {
    std::int64_t first, run;
    std::vector<int> axes;
    Shape strides;  // from one place along each axis to the next
  };
  // What one part sends one way round its ring, in one phase.
  struct Lane {
    const Part* part;
    int axis;
    int half;  // 0 goes forwards, and 1 backwards
    std::int64_t hops;
    std::int64_t skipped;  // elements of the shard that the other lane carries
    TiledBox box;
    std::int64_t message_elements;  // the most that it would like
    bool shares_shard;              // with the other lane, which then carries the same elements
    int flag = 0;
    std::int64_t landing = 0;
    Expr start = 0, position = 0, neighbour = 0;

    std::int64_t items() const { return hops * box.tiles(); }
  };

  Slabs slabs_of(std::int64_t shard, bool keeps_rank_order) const;
  std::vector<Part> parts_of(const Slabs& slabs, std::int64_t slab) const;
  std::vector<Lane> lanes_of(const std::vector<Part>& parts, std::size_t phase) const;
  void on_own_lanes(std::vector<Lane>& lanes, std::size_t phase,
                    const std::function<void(const std::vector<Lane*>&)>& body);
  void locate(Lane& lane, std::size_t phase);
  // The first element of the lane's share, in the shard so many steps ahead of this chip's.
  Expr shard_ahead(const Lane& lane, const Expr& steps);
  std::vector<Lane> lanes_with_flags(const std::vector<Part>& parts, std::size_t phase);
  ExchangeStream::Arrival arrival_of(const Lane& lane, const Expr& item);
  void interleave(const std::vector<Lane*>& lanes,
                  const std::function<std::int64_t(const Lane&)>& items_of,
                  const std::function<void(Lane&, const Expr& item)>& emit);
  void reduce_phase(const std::vector<Part>& parts, std::size_t phase, const Expr& source,
                    std::int64_t result);
  void pass_on_sum(const Lane& lane, const Expr& item, const Expr& source);
  void gather_phase(const std::vector<Part>& parts, std::size_t phase, std::int64_t buffer);
  void end_phase_after(const std::array<std::vector<int>, 2>& flags);
  void begin_slab(std::int64_t slab);
  // A pass is a reduce-scatter or an all-gather over all axes.
  void reduce_pass(const Slabs& slabs, const Expr& source, std::int64_t result);
  void gather_pass(const Slabs& slabs, std::int64_t buffer);
  void copy_locally(const Expr& source, const Expr& target, std::int64_t elements);

  ExchangeStream& exchange_;
  task::Builder& code_;
  RingGrid grid_;
  std::vector<Channel> channels_;  // forwards and backwards, for each axis
  std::int64_t chip_table_;
  Shape order_tables_;
};

}  // namespace tvp
