// The part of RingCollectives that cuts the data into slabs, parts, lanes and messages.

#include <algorithm>
#include <cmath>

#include "compiler/ir/tensor/view.h"
#include "compiler/tpu/collectives/ring_collectives.h"

namespace tvp {
namespace {

// A link's share of a phase goes in about so many messages, so that it sends one while the next is
// made; in fewer if the phase carries little.
constexpr double kMessagesALink = 16;
constexpr double kMessagesToALoneNeighbour = 4;  // which passes none on
// On a ring as long as this, one idle step is worth half of the messages.
constexpr std::int64_t kLongRing = 16;
// Twice what a link carries in the time of a step, roughly.
constexpr std::int64_t kBytesOfAStep = 256 * kKiB;

}  // namespace

// The numbers of messages above suit the few commands that a DMA engine has in flight. With more,
// the lanes of a core hold each other up, and the owner's sums start only after the sends. So if a
// message would be too large for one command, the rings run several times, on a slab each.
RingCollectives::Slabs RingCollectives::slabs_of(std::int64_t shard, bool keeps_rank_order) const {
  Slabs slabs = {shard, 1, keeps_rank_order};
  while (true) {
    std::int64_t largest = 0;
    const std::vector<Part> parts = parts_of(slabs, 0);
    for (std::size_t phase = 0; phase < grid_.axes.size(); ++phase) {
      for (const Lane& lane : lanes_of(parts, phase))
        largest = std::max(largest, lane.message_elements);
    }
    if (largest <= TiledBox::kMostElements) return slabs;
    slabs.count = std::max(slabs.count + 1, slabs.count * largest / TiledBox::kMostElements);
  }
}

// A part's first axis carries nearly all of it, so its size follows that axis's speed.
std::vector<RingCollectives::Part> RingCollectives::parts_of(const Slabs& slabs,
                                                             std::int64_t slab) const {
  const bool keeps_rank_order = slabs.keeps_rank_order;
  const std::int64_t full = ceil_div(slabs.shard, slabs.count), start = slab * full;
  const std::int64_t elements = std::min(full, slabs.shard - start);
  const int count = static_cast<int>(grid_.axes.size());
  Shape weights = {0};
  for (const auto& [order, is_closed] : grid_.axes)
    weights.push_back(weights.back() +
                      (is_closed ? 200 : 100) * std::ssize(order) / (std::ssize(order) - 1));
  std::vector<Part> parts;
  for (int first = 0; first < count; ++first) {
    const std::int64_t begin = start + elements * weights[first] / weights.back();
    Part part = {keeps_rank_order ? begin : begin * size(),
                 start + elements * weights[first + 1] / weights.back() - begin, all_axes(count),
                 Shape(count)};
    std::ranges::rotate(part.axes, part.axes.begin() + first);
    std::int64_t stride = keeps_rank_order ? slabs.shard : part.run;
    for (int i = 0; i < count; ++i) {
      const int axis = keeps_rank_order ? i : part.axes[count - 1 - i];
      part.strides[axis] = stride;
      stride *= std::ssize(grid_.axes[axis].order);
    }
    if (part.run > 0) parts.push_back(std::move(part));
  }
  return parts;
}

// Either each direction takes half of every shard all the way round, or both take whole shards and
// meet at the owner, in half the steps. On an even ring, that leaves one direction idle for a step.
std::vector<RingCollectives::Lane> RingCollectives::lanes_of(const std::vector<Part>& parts,
                                                             std::size_t phase) const {
  const std::int64_t bytes = size_of(exchange_.type());
  std::vector<Lane> lanes;
  for (const Part& part : parts) {
    Shape sizes = {part.run};
    Shape strides = {1};
    Axes later =
        tvp::part(part.axes, static_cast<int>(phase) + 1, static_cast<int>(part.axes.size()));
    std::ranges::sort(later, {}, [&](int axis) { return part.strides[axis]; });
    for (const int axis : later) {
      const std::int64_t side = std::ssize(grid_.axes[axis].order);
      if (part.strides[axis] == sizes[0] * strides[0]) {
        sizes[0] *= side;
      } else {
        sizes.insert(sizes.begin(), side);
        strides.insert(strides.begin(), part.strides[axis]);
      }
    }
    const int axis = part.axes[phase];
    const std::int64_t side = std::ssize(grid_.axes[axis].order);
    const std::int64_t shard = element_count(sizes);
    const bool meets = side % 2 == 1 || side == 2 || side >= kLongRing || sizes.back() == 1 ||
                       shard * bytes <= (side / 2 - 1) * kBytesOfAStep;
    const double share_of_part =
        static_cast<double>(shard * side) / static_cast<double>(part.run * size());
    const auto tiles = ceil_div<std::int64_t>(
        std::llround((side == 2 ? kMessagesToALoneNeighbour : kMessagesALink) *
                     std::sqrt(share_of_part)),
        meets ? side / 2 : side - 1);
    const std::int64_t most =
        std::max(ExchangeStream::kSmallestMessage / bytes,
                 ceil_div(meets ? shard : ceil_div(shard, 2), std::max<std::int64_t>(tiles, 1)));
    for (const int half : {0, 1}) {
      Shape share = sizes;
      if (!meets) share.back() = (sizes.back() + half) / 2;
      const std::int64_t hops = meets ? (side - half) / 2 : side - 1;
      if (hops > 0)
        lanes.push_back({&part,
                         axis,
                         half,
                         hops,
                         meets ? 0 : half * (sizes.back() / 2),
                         {share, strides, most},
                         most,
                         meets && side > 2});
    }
  }
  return lanes;
}

std::int64_t RingCollectives::scratch_bytes(std::int64_t shard, bool scatters) const {
  const std::int64_t bytes = size_of(exchange_.type());
  const Slabs slabs = slabs_of(shard, scatters);
  const auto landing_bytes = [&](std::int64_t slab) {
    const std::vector<Part> parts = parts_of(slabs, slab);
    std::int64_t total = 0;
    for (std::size_t phase = 0; phase < grid_.axes.size(); ++phase) {
      for (const Lane& lane : lanes_of(parts, phase))
        total += ExchangeStream::room_for(lane.items() * lane.box.tile_elements() * bytes);
    }
    return total;
  };
  return (scatters ? ExchangeStream::room_for(size() * shard * bytes) : 0) +
         (slabs.count - 1) * landing_bytes(0) + landing_bytes(slabs.count - 1);
}

}  // namespace tvp
