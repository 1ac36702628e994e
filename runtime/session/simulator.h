#pragma once

#include <atomic>
#include <systemc>

namespace tvp {

// Starts SystemC's scheduler, and lets any thread pause it.
class Simulator : private sc_core::sc_prim_channel {
 public:
  Simulator() : sc_prim_channel("interruptions") {}

  // Until a model pauses it, nothing is left to happen, or it is interrupted.
  void run() { run_for(sc_core::sc_max_time() - sc_core::sc_time_stamp()); }
  void run_for(const sc_core::sc_time& time) {
    has_thrown_ = true;
    sc_core::sc_start(time, sc_core::SC_EXIT_ON_STARVATION);
    has_thrown_ = false;
  }
  // SystemC cannot go on after an exception from one of its processes.
  bool has_thrown() const { return has_thrown_; }

  void interrupt() {
    if (!is_interrupted_.exchange(true)) async_request_update();
  }
  bool is_interrupted() const { return is_interrupted_; }
  void forget_interruption() { is_interrupted_ = false; }

 private:
  void update() override {
    if (is_interrupted_) sc_core::sc_pause();
  }

  std::atomic<bool> is_interrupted_ = false;
  bool has_thrown_ = false;
};

}  // namespace tvp
