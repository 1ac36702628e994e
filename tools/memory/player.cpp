#include "tools/memory/player.h"

#include "models/memory/burst_ranges.h"
#include "support/input_error.h"

namespace tvp {

Player::Player(const HbmConfig& config) : config_(config), map_(config) {
  for (std::uint32_t i = 0; i < config.channels(); ++i)
    channels_.emplace_back(config, i, replay_.dram, true,
                           std::bind_front(&Player::on_served, this));
}

void Player::offer(const MemoryRequest& request) {
  now_ = std::max(now_, request.clock + (request.is_relative ? drain() : 0));
  require(now_ <= 2 * kLatestClock, "the requests go on for more than 10^15 clocks");
  ++replay_.requests;
  replay_.bytes_asked += request.bytes;
  const std::uint32_t number = pending_.add({request.write});
  const std::uint64_t burst = config_.burst;
  const BurstRange range = {request.address, request.address + request.bytes, false};
  for (std::uint64_t at = range.begin / burst * burst; at < range.end; at += burst) {
    const DramLocation place = map_.locate(at);
    const BurstAccess access = !request.write                ? BurstAccess::kRead
                               : range.is_partial(at, burst) ? BurstAccess::kPartialWrite
                                                             : BurstAccess::kWrite;
    DramChannel& channel = channels_[place.channel];
    DramController& controller = channel.controller();
    controller.run_until(now_);
    while (!channel.has_room(place.pseudo, access)) controller.step();
    now_ = controller.now();
    channel.add(place, access, number);
    pending_[number].accepted = std::min(pending_[number].accepted, now_);
    ++pending_[number].bursts_left;
  }
  count_down(number);
}

void Player::on_served(const DramController::Served& served) {
  Pending& request = pending_[served.owner];
  request.end = std::max(request.end, request.write ? served.issued + 1 : served.data_end);
  count_down(served.owner);
}

void Player::count_down(std::uint32_t number) {
  Pending& request = pending_[number];
  if (--request.bursts_left > 0) return;
  end_ = std::max(end_, request.end);
  if (!request.write) {
    ++replay_.reads;
    ++replay_.read_latencies[request.end - request.accepted];
  }
  pending_.remove(number);
}

Cycles Player::drain() {
  for (DramChannel& channel : channels_) {
    DramController& controller = channel.controller();
    controller.run_until(now_);
    for (std::uint32_t pseudo = 0; pseudo < config_.pseudo_channels; ++pseudo)
      channel.flush(pseudo);
    while (controller.has_work()) controller.step();
    end_ = std::max(end_, controller.now());
  }
  return end_;
}

Replay Player::finish() {
  const Cycles end = drain();
  for (DramChannel& channel : channels_) channel.finish(end);
  return replay_;
}

}  // namespace tvp
