#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "support/arithmetic.h"

namespace tvp {

// On the data bus, in every generation from GDDR3 to HBM3E.
inline constexpr Cycles kBurstClocks = 2;

// In command clocks. A gap runs between the last clocks of two commands, and 0 is no rule.
struct DramTiming {
  Cycles rl, wl, rcd_rd, rcd_wr, rp, ras, rc, wr, rtp;
  Cycles ccd_s, ccd_l, ccd_r, rrd_s, rrd_l, faw, wtr_s, wtr_l, rtw, ppd;
  Cycles refi, rfc, rfc_sb, rrefd;
  Cycles act_clocks, command_buses;
};

struct TimingField {
  std::string_view key;
  Cycles DramTiming::* member;
  std::string_view meaning;
  Cycles lowest = 1;
  // The cells need a time, whatever the clock; the buses need a number of clocks.
  bool is_time = true;
  Cycles highest = 1'000'000;
};

const std::vector<TimingField>& timing_fields();

struct TimingSet {
  std::string name;
  double clock_hertz;
  DramTiming timing;

  // The same times, in whole clocks of another rate.
  DramTiming at_clock(double hertz) const;
};

// docs/memory.md gives their sources.
const std::vector<TimingSet>& timing_sets();

}  // namespace tvp
