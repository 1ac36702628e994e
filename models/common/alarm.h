#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "models/common/clock.h"

namespace tvp {

// Runs an action at each cycle asked for, from a method process. An sc_event would keep only the
// earliest. It may also run when nothing is due.
class Alarm {
 public:
  Alarm(const Clock& clock, std::function<void(Cycles now)> action);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  // A cycle that has come already means as soon as the caller has returned.
  void at(Cycles cycle);

 private:
  friend class Calendar;

  Calendar& calendar_;
  std::array<Cycles, 2> latest_ = {kNever, kNever};  // that are booked and still to come
  std::uint64_t last_run_ = 0;                       // of the calendar, in which it has rung
  std::function<void(Cycles)> action_;
};

// The one process that rings all the alarms of a clock. A pod has half a million of them, and a
// process and an event each would cost the kernel most of a run's time.
class Calendar {
 public:
  explicit Calendar(const Clock& clock);

  void book(Alarm& alarm, Cycles cycle);

 private:
  using Days = std::map<Cycles, std::vector<Alarm*>>;

  void run();

  const Clock& clock_;
  sc_core::sc_event event_;
  Days days_;
  std::vector<Days::node_type> spare_days_;
  Cycles ringing_ = kNever;
  std::uint64_t runs_ = 0;
  std::vector<Alarm*> at_once_;
};

}  // namespace tvp
