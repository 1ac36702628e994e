#include "models/tpu/mxu/array_schedule.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "support/text.h"

namespace tvp {
namespace {

Cycles cycles_of(std::uint64_t rows, std::uint64_t cols, bool overlap, std::uint64_t m,
                 std::uint64_t n, std::uint64_t k, std::uint64_t rows_per_cycle = 1) {
  return ArraySchedule({.rows = rows, .cols = cols, .overlap = overlap})
      .run({1, m, n, k, rows_per_cycle, false}, 0, 0);
}

TEST(ArraySchedule, LongStreamsRunBackToBack) {
  const Cycles load = 128;
  const Cycles drain = 254;
  EXPECT_EQ(cycles_of(128, 128, true, 1000, 256, 384), load + 6'000 + drain);
  EXPECT_EQ(cycles_of(128, 128, true, 1000, 256, 384, 2), load + 3'000 + drain);
}

TEST(ArraySchedule, ShortStreamsWaitForTheirWeights) {
  EXPECT_EQ(cycles_of(128, 128, true, 1, 1280, 128), 1280 + 1 + 254);
}

TEST(ArraySchedule, ASumReentersOnlyAfterItHasLeft) {
  EXPECT_EQ(cycles_of(128, 128, true, 1, 128, 256), 128 + 255 + 1 + 254);
}

TEST(ArraySchedule, WithoutOverlapItTakesScaleSimsCycles) {
  const char* folder = std::getenv("TENSORVP_REFERENCE_DIR");
  std::ifstream file(std::string(folder == nullptr ? "" : folder) + "/scalesim/cycles.csv");
  if (!file) GTEST_SKIP() << "TENSORVP_REFERENCE_DIR has no scalesim/cycles.csv";
  int compared = 0;
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = split(line, ',');
    if (fields.at(3) != "ws" || fields.at(15) != "0") continue;
    const auto number = [&](std::size_t column) { return std::stoull(fields[column]); };
    // SCALE-Sim gives the number of the last cycle, counting from zero.
    EXPECT_EQ(cycles_of(number(1), number(2), false, number(4), number(5), number(6)),
              number(14) + 1)
        << line;
    ++compared;
  }
  EXPECT_GT(compared, 10);
}

}  // namespace
}  // namespace tvp
