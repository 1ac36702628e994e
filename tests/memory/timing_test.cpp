#include <gtest/gtest.h>

#include "models/common/clock.h"
#include "models/memory/fast_hbm_timing.h"
#include "models/memory/sram_timing.h"

namespace tvp {
namespace {

constexpr Cycles kLatency = 100;
// At 1 GHz: 4 channels, a burst each 2 cycles, and an activation each 8.
constexpr HbmConfig kHbm = {.stacks = 1,
                            .stack_size = kGiB,
                            .stack_bandwidth = 64'000'000'000,
                            .stack_channels = 4,
                            .burst = 32,
                            .page = 1024,
                            .queue = 8,
                            .latency = 100e-9,
                            .activate_interval = 8e-9,
                            .efficiency = 1};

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
  FastHbmTiming hbm_{kHbm, 1'000'000'000, counters_};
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

TEST(Sram, AThirdReadWaitsForOneOfTwoPortsAndAWriteDoesNot) {
  SramTiming sram({.latency = 1, .read_ports = 2, .read_width = 64, .write_width = 64});
  EXPECT_EQ(sram.book(false, 0, rows(1, 0, 640), 0), 11);
  EXPECT_EQ(sram.book(false, 0, rows(1, 0, 1280), 0), 21);
  EXPECT_EQ(sram.book(false, 0, rows(1, 0, 64), 0), 12);
  EXPECT_EQ(sram.book(true, 0, rows(1, 0, 64), 0), 2);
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
