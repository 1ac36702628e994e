#pragma once

#include <array>
#include <deque>
#include <vector>

#include "models/memory/dram/hbm_config.h"

namespace tvp {

class Archive;

// One burst.
struct DramRequest {
  static constexpr std::uint32_t kNobody = 0xFFFFFFFF;

  std::uint64_t row;
  std::uint32_t column;
  std::uint32_t owner;  // whom to tell when it is served
  bool write;
  std::uint64_t age = 0;  // lower is older

  bool same_place(const DramRequest& other) const {
    return row == other.row && column == other.column;
  }
};

// The queues of one pseudo-channel. A read queue and a write buffer feed a short queue for each
// bank, and commands are chosen from those. Reads move over by default, and writes in batches.
class RequestQueues {
 public:
  static constexpr int kNone = -1;

  explicit RequestQueues(const HbmConfig& config);

  bool has_room(bool write) const { return waiting_count_[write] < capacity_[write]; }
  void add(std::uint32_t bank, DramRequest request);
  // The writes that wait now need not wait for a batch to fill.
  void drain_writes() { writes_to_drain_ = waiting_count_[1]; }
  // Moves the oldest request whose bank has room, giving it `age`. Returns its bank, or kNone.
  int promote(std::uint64_t age);

  const std::vector<DramRequest>& of_bank(std::uint32_t bank) const { return banks_[bank].queue; }
  void remove(std::uint32_t bank, int position);
  // A bit for each bank whose queue holds something.
  std::uint64_t busy_banks() const { return busy_banks_; }
  // Writes too few for a batch are no work yet.
  bool has_work() const {
    return busy_banks_ != 0 || waiting_count_[0] > 0 || writes_to_drain_ > 0 || batch_is_ready();
  }

  void checkpoint(Archive& archive);

 private:
  struct Bank {
    std::array<std::deque<DramRequest>, 2> waiting;  // reads, writes
    std::vector<DramRequest> queue;
  };

  bool batch_is_ready() const {
    return !has_room(true) || (busy_banks_ == 0 && waiting_count_[1] > capacity_[1] / 4);
  }
  std::uint64_t oldest_arrival(bool write) const;

  std::vector<Bank> banks_;
  std::array<std::uint64_t, 2> capacity_;
  std::uint64_t bank_capacity_;
  bool older_reads_go_first_;
  std::array<std::uint64_t, 2> waiting_count_{};
  std::array<std::uint64_t, 2> waiting_banks_{};
  std::uint64_t busy_banks_ = 0;
  std::uint64_t full_banks_ = 0;
  std::uint64_t writes_to_drain_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace tvp
