#include "testbench/rtl/composed_array.h"

#include <gtest/gtest.h>

#include "testbench/bench.h"
#include "testbench/stimulus.h"

namespace tvp::cosim {
namespace {

TEST(ComposedArray, ClocksOnlyTheTilesThatWork) {
  ComposedArray array({.rows = 256, .cols = 256});
  array.reset();
  for (int cycle = 0; cycle < 1000; ++cycle) array.tick(false);
  EXPECT_EQ(array.cell_cycles(), 0);

  // Narrow folds use the first column of tiles, and wake the second. Only their swaps go further.
  Stimulus narrow({.rows = 256, .cols = 4}, 3, 1);
  const BenchResult result = run_bench(array, narrow, {});
  EXPECT_FALSE(result.mismatch);
  EXPECT_LT(array.cell_cycles(), result.last_result_at * 256 * 256 / 10);

  for (int cycle = 0; cycle < 20; ++cycle) array.tick(false);
  const std::uint64_t before = array.cell_cycles();
  for (int cycle = 0; cycle < 1000; ++cycle) array.tick(false);
  EXPECT_EQ(array.cell_cycles(), before);
}

}  // namespace
}  // namespace tvp::cosim
