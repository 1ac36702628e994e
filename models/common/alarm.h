#pragma once

#include <functional>
#include <queue>
#include <systemc>
#include <vector>

#include "models/common/clock.h"

namespace tvp {

// A method process that runs at each cycle asked for. An sc_event would keep only the earliest.
class Alarm {
 public:
  Alarm(const Clock& clock, std::function<void(Cycles now)> action);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  // A cycle that has come already means the next delta cycle.
  void at(Cycles cycle);

 private:
  void ring();

  const Clock& clock_;
  std::function<void(Cycles)> action_;
  std::priority_queue<Cycles, std::vector<Cycles>, std::greater<>> due_;
  sc_core::sc_event event_;
};

}  // namespace tvp
