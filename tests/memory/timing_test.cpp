#include <gtest/gtest.h>

#include "models/common/clock.h"
#include "models/memory/fast_hbm_timing.h"
#include "models/memory/sram_timing.h"
#include "platforms/platform.h"

namespace tvp {
namespace {

constexpr Cycles kLatency = 100;
// At 1 GHz: 4 channels, a burst each 2 cycles, and an activation each 8.
HbmConfig small_hbm(const std::string& ecc = "none") {
  return load_platform(
             "tpu-v4",
             {"hbm.stacks=1", "hbm.stack_bandwidth=64GB/s", "hbm.stack_channels=4",
              "hbm.pseudo_channels=1", "hbm.latency=100ns", "hbm.timing.tfaw=32",
              "hbm.timing.tccd_l=2", "hbm.efficiency=1", "hbm.controller.refresh=per_bank",
              "hbm.timing.trefi=1000000", "hbm.timing.trfcsb=20", "hbm.ecc=" + ecc})
      .chip.hbm;
}

AccessPattern rows(std::int64_t count, std::int64_t pitch, std::int64_t bytes) {
  AccessPattern pattern;
  pattern.walk.add_loop(count, pitch);
  pattern.walk.add_loop(bytes, 1);
  return pattern;
}

class FastHbm : public testing::Test {
 protected:
  // Rounding up may add a cycle.
  void expect_done_after(std::uint64_t address, const AccessPattern& pattern, double cycles) {
    EXPECT_NEAR(static_cast<double>(hbm_.book(false, address, pattern, 0) - kLatency), cycles, 1);
  }

 private:
  Counters counters_;
  FastHbmTiming hbm_{small_hbm(), 1'000'000'000, counters_};
};

TEST_F(FastHbm, AStreamUsesEveryChannel) { expect_done_after(0, rows(1, 0, kMiB), 16384); }

TEST_F(FastHbm, AccessesContendOnlyForTheirOwnChannel) {
  expect_done_after(0, rows(1, 0, 1024), 64);
  expect_done_after(1024, rows(1, 0, 1024), 64);
  expect_done_after(0, rows(1, 0, 1024), 128);
}

TEST_F(FastHbm, PartOfABurstCostsAWholeOne) { expect_done_after(0, rows(4096, 64, 2), 2048); }

TEST_F(FastHbm, ScatteredBurstsWaitForActivations) {
  expect_done_after(0, rows(4096, 8192, 32), 8192);
}

// The cycles by which a second access ends later if the first one was a write, and not a read.
double cost_of_a_turn(std::int64_t bytes, Cycles second_at, double efficiency = 1) {
  HbmConfig config = small_hbm();
  config.efficiency = efficiency;
  config.write_rate = 1;
  const auto end_after = [&](bool write) {
    Counters counters;
    FastHbmTiming hbm(config, 1'000'000'000, counters);
    hbm.book(write, 0, rows(1, 0, bytes), 0);
    return static_cast<double>(hbm.book(false, kMiB, rows(1, 0, bytes), second_at));
  };
  return end_after(true) - end_after(false);
}

TEST(FastHbmTurns, OnlyABusyBusThatCannotCatchUpLosesTime) {
  const DramTiming timing = small_hbm().timing;
  const auto gap = static_cast<double>(timing.wl + timing.wtr_s);
  EXPECT_NEAR(cost_of_a_turn(64 * kKiB, 0), gap, 1);
  EXPECT_NEAR(cost_of_a_turn(4 * kKiB, 0), gap / 4, 1);  // a quarter of each write buffer
  EXPECT_EQ(cost_of_a_turn(64 * kKiB, 10'000), 0);
  EXPECT_EQ(cost_of_a_turn(64 * kKiB, 0, 0.9), 0);
}

TEST(FastHbmEcc, PartialWritesAndInlineCheckBitsCostBursts) {
  const auto cycles = [](const std::string& ecc, bool write, const AccessPattern& pattern) {
    Counters counters;
    return static_cast<double>(
        FastHbmTiming(small_hbm(ecc), 1'000'000'000, counters).book(write, 0, pattern, 0) -
        kLatency);
  };
  for (const std::int64_t count : {15, 15 * 1024}) {  // counted exactly, and spread evenly
    const AccessPattern whole = rows(count, 64, 32);
    const AccessPattern halves = rows(count, 64, 16);
    EXPECT_EQ(cycles("secded", true, whole), cycles("none", true, whole));
    EXPECT_EQ(cycles("secded", false, halves), cycles("none", false, halves));
    EXPECT_NEAR(cycles("secded", true, halves), 2 * cycles("none", true, halves), 1);
    const AccessPattern stream = rows(1, 0, 32 * count);
    EXPECT_NEAR(cycles("inline", false, stream), cycles("none", false, stream) * 16 / 15, 1);
  }
}

TEST(Sram, AThirdReadWaitsForOneOfTwoPortsAndAWriteDoesNot) {
  SramTiming sram({.latency = 1, .read_ports = 2, .read_width = 64, .write_width = 64});
  EXPECT_EQ(sram.book(false, 0, rows(1, 0, 640), 0), 11);
  EXPECT_EQ(sram.book(false, 0, rows(1, 0, 1280), 0), 21);
  EXPECT_EQ(sram.book(false, 0, rows(1, 0, 64), 0), 12);
  EXPECT_EQ(sram.book(true, 0, rows(1, 0, 64), 0), 2);
}

TEST(MemoryTiming, RefusesABookingInThePast) {
  Counters counters;
  SramTiming sram({});
  FastHbmTiming hbm(small_hbm(), 1'000'000'000, counters);
  for (MemoryTiming* timing : std::array<MemoryTiming*, 2>{&sram, &hbm}) {
    EXPECT_GT(timing->book(false, 0, rows(1, 0, 64), 500), 500);
    EXPECT_GT(timing->book(true, 0, rows(1, 0, 64), 500), 500);
    EXPECT_THROW(timing->book(true, 0, rows(1, 0, 64), 499), std::logic_error);
  }
}

TEST(Clock, DoesNotDriftWhenItsPeriodIsNoWholePicosecond) {
  const Clock clock(1'050'000'000);
  EXPECT_EQ(clock.time_of(1'050'000'000'000), sc_core::sc_time(1000, sc_core::SC_SEC));
  for (Cycles cycle = 1; cycle < Cycles{1} << 50; cycle = cycle * 3 + 1) {
    EXPECT_EQ(clock.cycle_at(clock.time_of(cycle)), cycle);
  }
}

}  // namespace
}  // namespace tvp
