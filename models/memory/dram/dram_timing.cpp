#include "models/memory/dram/dram_timing.h"

#include <algorithm>
#include <cmath>

namespace tvp {

const std::vector<TimingField>& timing_fields() {
  using T = DramTiming;
  static const std::vector<TimingField> fields = {
      {"hbm.timing.rl", &T::rl, "read to its data"},
      {"hbm.timing.wl", &T::wl, "write to its data"},
      {"hbm.timing.trcdrd", &T::rcd_rd, "activate to read"},
      {"hbm.timing.trcdwr", &T::rcd_wr, "activate to write"},
      {"hbm.timing.trp", &T::rp, "precharge to activate"},
      {"hbm.timing.tras", &T::ras, "activate to precharge"},
      {"hbm.timing.trc", &T::rc, "activate to activate, in a bank"},
      {"hbm.timing.twr", &T::wr, "end of write data to precharge"},
      {"hbm.timing.trtp", &T::rtp, "read to precharge"},
      {"hbm.timing.tccd_s", &T::ccd_s, "read to read, or write to write", 1, false},
      {"hbm.timing.tccd_l", &T::ccd_l, "the same, in a bank group", 1, false},
      {"hbm.timing.tccd_r", &T::ccd_r, "read to read, with another stack ID", 0, false},
      {"hbm.timing.trrd_s", &T::rrd_s, "activate to activate, in another bank"},
      {"hbm.timing.trrd_l", &T::rrd_l, "the same, in a bank group"},
      {"hbm.timing.tfaw", &T::faw, "window that holds at most four activates", 0},
      {"hbm.timing.twtr_s", &T::wtr_s, "end of write data to read", 0},
      {"hbm.timing.twtr_l", &T::wtr_l, "the same, in a bank group", 0},
      {"hbm.timing.trtw", &T::rtw, "read to write"},
      {"hbm.timing.tppd", &T::ppd, "precharge to precharge", 0, false},
      {"hbm.timing.trefi", &T::refi, "interval in which each bank is refreshed"},
      {"hbm.timing.trfc", &T::rfc, "refresh of all banks"},
      {"hbm.timing.trfcsb", &T::rfc_sb, "refresh of one bank"},
      {"hbm.timing.trrefd", &T::rrefd, "refresh of one bank to an activate of another", 0},
      {"hbm.timing.act_clocks", &T::act_clocks, "length of an activate on its bus", 1, false, 4},
      {"hbm.timing.command_buses", &T::command_buses,
       "2 for separate row and column buses, 1 for a shared one", 1, false, 2}};
  return fields;
}

DramTiming TimingSet::at_clock(double hertz) const {
  // Far below its rate a device keeps its clock counts, or refresh would leave it no time.
  constexpr double kLeastRatio = 0.25;
  // A rate quoted to three digits must not add a clock.
  constexpr double kSlack = 0.05;
  const double ratio = std::max(kLeastRatio, hertz / clock_hertz);
  DramTiming scaled = timing;
  for (const TimingField& field : timing_fields()) {
    Cycles& clocks = scaled.*field.member;
    if (field.is_time && clocks > 0)
      clocks = static_cast<Cycles>(std::ceil(static_cast<double>(clocks) * ratio - kSlack));
  }
  scaled.rc = std::max(scaled.rc, scaled.ras + scaled.rp);
  scaled.rtw = std::max(scaled.rtw, scaled.rl + kBurstClocks - scaled.wl);
  return scaled;
}

const std::vector<TimingSet>& timing_sets() {
  // clang-format off
  static const std::vector<TimingSet> sets = {
    //                        rl  wl  rcd     rp  ras  rc   wr  rtp ccd      rrd   faw wtr     rtw ppd refi  rfc  sb   rrefd act buses
    {"hbm2",          1e9,   {14,  5, 14, 12, 14, 34,  48,  16,  5, 2, 4, 0, 4, 4, 15,  6,  8, 13, 0,  3900, 260, 160,  8,   2,  2}},
    {"hbm2-dramsim3", 1e9,   {14,  4, 14, 14, 14, 34,  48,  16,  5, 2, 2, 0, 4, 6, 30,  6,  8, 14, 0,  3900, 260,  20,  0,   1,  2}},
    {"hbm2-dramsys",  1e9,   {18,  7, 12,  6, 14, 28,  42,  14,  5, 2, 3, 2, 4, 6, 16,  4,  9, 18, 0,  3900, 220,  96,  8,   2,  2}},
    {"hbm2e",         1.6e9, {23,  8, 23, 20, 23, 55,  78,  26,  8, 2, 4, 0, 7, 7, 24, 10, 13, 19, 0,  6240, 416, 256, 13,   2,  2}},
    {"hbm3",          1.6e9, {20, 10, 31, 15, 26, 45,  72,  33,  9, 2, 4, 3, 4, 5, 24,  7, 10, 20, 2,  6240, 560, 320, 13,   2,  2}},
    {"hbm3e",         2.3e9, {29, 15, 45, 22, 38, 65, 104,  48, 13, 2, 4, 3, 6, 8, 35, 11, 15, 29, 2,  8970, 805, 460, 19,   2,  2}},
    {"gddr3",         0.8e9, {10,  7, 12, 12, 10, 25,  35,  11,  2, 2, 2, 0, 8, 8,  0,  6,  6,  7, 0,  3120,  88,  44,  8,   1,  1}},
    {"gddr5",         1.5e9, {18,  5, 18, 15, 18, 42,  60,  18,  2, 2, 3, 0, 9, 9, 35,  8,  8, 17, 2,  2850, 240, 120,  9,   1,  1}},
    {"gddr6",        1.75e9, {24,  6, 26, 16, 26, 53,  79,  26,  4, 2, 3, 0, 7, 7, 28,  9, 11, 22, 0,  3333, 210, 105, 14,   1,  1}}};
  // clang-format on
  return sets;
}

}  // namespace tvp
