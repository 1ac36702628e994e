#include "models/memory/dram/request_queues.h"

#include <algorithm>
#include <bit>

#include "support/archive.h"

namespace tvp {

RequestQueues::RequestQueues(const HbmConfig& config)
    : banks_(config.banks()),
      capacity_{config.controller.read_queue, config.controller.write_queue},
      bank_capacity_(config.controller.bank_queue),
      older_reads_go_first_(config.controller.scheduler == Scheduler::kFrFcfs) {}

void RequestQueues::add(std::uint32_t bank, DramRequest request) {
  request.age = arrivals_++;
  banks_[bank].waiting[request.write].push_back(request);
  waiting_banks_[request.write] |= bit(bank);
  ++waiting_count_[request.write];
}

std::uint64_t RequestQueues::oldest_arrival(bool write) const {
  std::uint64_t oldest = kNever;
  for (std::uint64_t left = waiting_banks_[write]; left != 0; left &= left - 1)
    oldest = std::min(oldest, banks_[std::countr_zero(left)].waiting[write].front().age);
  return oldest;
}

int RequestQueues::promote(std::uint64_t age) {
  // A stream of writes fills the buffer again during each batch. If that alone started the next,
  // the reads that came before the stream would wait for all of it.
  if (writes_to_drain_ == 0 && batch_is_ready() &&
      !(older_reads_go_first_ && oldest_arrival(false) < oldest_arrival(true)))
    drain_writes();
  bool write = writes_to_drain_ > 0;
  int index = kNone;
  std::uint64_t oldest = kNever;
  for (std::uint64_t left = waiting_banks_[write] & ~full_banks_; left != 0; left &= left - 1) {
    const std::uint64_t arrival = banks_[std::countr_zero(left)].waiting[write].front().age;
    if (arrival < oldest) index = std::countr_zero(left);
    oldest = std::min(oldest, arrival);
  }
  if (index == kNone) return kNone;

  // An older request of the other kind for the same burst goes first.
  Bank& bank = banks_[index];
  DramRequest request = bank.waiting[write].front();
  std::deque<DramRequest>& others = bank.waiting[!write];
  const auto other = std::ranges::find_if(others, [&](const DramRequest& candidate) {
    return candidate.age > request.age || candidate.same_place(request);
  });
  if (other != others.end() && other->age < request.age) {
    request = *other;
    others.erase(other);
    write = !write;
  } else {
    bank.waiting[write].pop_front();
  }
  if (bank.waiting[write].empty()) waiting_banks_[write] &= ~bit(index);
  --waiting_count_[write];
  if (write && writes_to_drain_ > 0) --writes_to_drain_;

  request.age = age;
  bank.queue.push_back(request);
  busy_banks_ |= bit(index);
  if (bank.queue.size() == bank_capacity_) full_banks_ |= bit(index);
  return index;
}

void RequestQueues::remove(std::uint32_t bank, int position) {
  std::vector<DramRequest>& queue = banks_[bank].queue;
  queue.erase(queue.begin() + position);
  full_banks_ &= ~bit(bank);
  if (queue.empty()) busy_banks_ &= ~bit(bank);
}

void RequestQueues::checkpoint(Archive& archive) {
  archive.each(banks_);
  archive(waiting_count_, waiting_banks_, busy_banks_, full_banks_, writes_to_drain_, arrivals_);
}

}  // namespace tvp
