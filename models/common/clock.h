#pragma once

#include <cstdint>
#include <memory>
#include <systemc>

#include "support/arithmetic.h"

namespace tvp {

class Calendar;

// Converts absolute cycle counts to and from simulated time, in integers. A period such as
// 1/1050 MHz is no whole number of picoseconds, so adding periods up would drift.
class Clock {
 public:
  explicit Clock(std::uint64_t hertz)
      : hertz_(hertz), ticks_per_second_(sc_core::sc_time(1, sc_core::SC_SEC).value()) {}

  // For one chip of a slice, whose alarms may ring up to `lookahead` cycles before SystemC's
  // time.
  Clock(const Clock& shared, Cycles lookahead);

  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;

  std::uint64_t hertz() const { return hertz_; }
  Calendar& calendar() const;
  sc_core::sc_time time_of(Cycles cycle) const {
    return sc_core::sc_time::from_value(
        static_cast<std::uint64_t>((Wide{cycle} * ticks_per_second_ + hertz_ - 1) / hertz_));
  }
  // With room to spare, the last one that SystemC's time can hold.
  Cycles last_cycle() const {
    return static_cast<Cycles>(std::min(Wide{bit(63)} * hertz_ / ticks_per_second_, Wide{bit(63)}));
  }
  Cycles cycle_at(const sc_core::sc_time& time) const {
    return static_cast<Cycles>(Wide{time.value()} * hertz_ / ticks_per_second_);
  }
  // Asked many times a cycle, and a 128-bit division is slow.
  Cycles now() const {
    if (ringing_ != kNever) return ringing_;
    const sc_core::sc_time& time = sc_core::sc_time_stamp();
    if (time != asked_at_) answer_ = cycle_at(asked_at_ = time);
    return answer_;
  }

  // Between cycles and the delays that TLM annotates.
  Cycles after(const sc_core::sc_time& delay) const {
    return delay.value() == 0 ? now() : cycle_at(sc_core::sc_time_stamp() + delay);
  }
  sc_core::sc_time until(Cycles cycle) const {
    const sc_core::sc_time time = time_of(cycle);
    const sc_core::sc_time& present = sc_core::sc_time_stamp();
    return time > present ? time - present : sc_core::SC_ZERO_TIME;
  }
  void add(sc_core::sc_time& delay, Cycles cycles) const {
    if (cycles > 0) delay = until(after(delay) + cycles);
  }

 private:
  friend class Calendar;
  __extension__ using Wide = unsigned __int128;

  mutable Cycles ringing_ = kNever;  // the cycle whose alarms are running
  std::uint64_t hertz_;
  std::uint64_t ticks_per_second_;
  mutable sc_core::sc_time asked_at_;
  mutable Cycles answer_ = 0;
  mutable std::shared_ptr<Calendar> calendar_;
};

// Lets SystemC catch up with a thread that has run ahead by `delay`.
inline void synchronise(sc_core::sc_time& delay) {
  sc_core::wait(delay);
  delay = sc_core::SC_ZERO_TIME;
}

}  // namespace tvp
