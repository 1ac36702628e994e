// The L2 and its way to DRAM.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/gpu/memory/l2_cache.h"
#include "models/memory/sram_timing.h"
#include "platforms/platform.h"
#include "tests/run_thread.h"

namespace tvp::gpu {
namespace {

class GpuDram : public testing::Test {
 protected:
  static constexpr std::uint64_t kBytes = 4096;
  static constexpr Cycles kDramLatency = 500;

  GpuDram() {
    log.on_poison_consumed = [this](std::uint64_t address, const char* /*consumer*/) {
      poisoned.push_back(address);
    };
    l2.begin_launch(counters, 0);
  }

  void plant(std::uint64_t byte, const std::vector<int>& bits) {
    PlannedFault fault;
    for (const int bit : bits) fault.bits.push_back({byte, bit});
    memory.plan_fault(fault, 1);
  }
  void store(std::uint64_t byte, std::byte value) {
    LineBytes written;
    written.add(byte, 1);
    l2.open({0, 0, written, clock.now()}).data[byte] = value;
    l2.close();
  }
  std::array<std::byte, 3> first_bytes_in_dram() {
    std::array<std::byte, 3> bytes{};
    port.peek(0, bytes);
    return bytes;
  }

  static constexpr std::array kOld = {std::byte{1}, std::byte{2}, std::byte{3}};
  static constexpr std::array kNew = {std::byte{1}, std::byte{9}, std::byte{3}};
  const Platform platform = load_platform("gpu-v100");
  const Clock clock{1'000'000'000};
  EccLog log;
  std::vector<std::uint64_t> poisoned;
  KernelCounters counters;
  Memory memory{"memory",
                clock,
                {.size = kBytes, .ecc = {Ecc::kSecded, 0, &log}},
                std::make_unique<SramTiming>(SramConfig{.latency = kDramLatency})};
  DramPort port{"port", clock, memory, 2, [] {}};
  L2Cache l2{platform.gpu, clock, port, {}};
};

TEST_F(GpuDram, AFetchBringsItsDataAndItsTimeInOneTransaction) {
  std::array<std::byte, kLineBytes> line{};
  Due due;
  run_thread([&] {
    port.write(0, kOld);
    due = port.fetch(0, 1, false, line.data(), 0, 0).due;
    EXPECT_EQ(port.in_progress(), 1);
  });
  EXPECT_EQ(line[2], kOld[2]);
  EXPECT_EQ(port.in_progress(), 0);
  due.settle();
  EXPECT_EQ(due.at, 1 + kSectorBytes / 8 + kDramLatency);
}

TEST_F(GpuDram, AnAccessOutsideDramDoesNotPassUnnoticed) {
  std::array<std::byte, kLineBytes> line{};
  run_thread([&] {
    const std::uint64_t outside = kBytes / kLineBytes;
    EXPECT_THROW(port.fetch(outside, 1, false, line.data(), 0, 0), std::logic_error);
    EXPECT_THROW(port.write_back(outside, LineBytes::all_of(1), false, line.data(), 0),
                 std::logic_error);
    EXPECT_THROW(port.migrate(tlm::TLM_WRITE_COMMAND, kBytes - 1, line), std::logic_error);
    EXPECT_THROW(port.read(kBytes - 1, line), std::logic_error);
    EXPECT_THROW(port.write(kBytes - 1, line), std::logic_error);
  });
  EXPECT_EQ(port.in_progress(), 0);
}

TEST_F(GpuDram, APartialWriteFetchesNothingAndSparesItsNeighbours) {
  run_thread([&] {
    port.write(0, kOld);
    store(1, kNew[1]);
    EXPECT_EQ(port.in_progress(), 0);
    EXPECT_EQ(first_bytes_in_dram(), kOld);
    l2.evict_range(0, kLineBytes);
    EXPECT_EQ(port.in_progress(), 1);
    EXPECT_EQ(first_bytes_in_dram(), kNew);
  });
}

TEST_F(GpuDram, ALaterFetchFillsInAroundAPartialWrite) {
  run_thread([&] {
    port.write(0, kOld);
    store(1, kNew[1]);
    EXPECT_THAT(std::span(l2.open({0, 1, {}, 0}).data, 3), testing::ElementsAreArray(kNew));
  });
}

TEST_F(GpuDram, AnErrorCountsWhenItIsFetchedAndNotForADebugger) {
  run_thread([&] {
    plant(0, {1});
    plant(kSectorBytes, {1, 2});
    std::array<std::byte, kLineBytes> line{};
    port.peek(0, line);
    EXPECT_EQ(log.counts.corrected + log.counts.uncorrectable, 0);
    port.fetch(0, 1, false, line.data(), 0, 0);
    EXPECT_EQ(log.counts.corrected, 1);
    EXPECT_THAT(poisoned, testing::IsEmpty());
    port.fetch(0, 2, false, line.data(), 0, 0);
    EXPECT_THAT(poisoned, testing::ElementsAre(kSectorBytes));
    port.write(1, std::span(kOld).first(1));
    EXPECT_EQ(log.counts.corrected, 1) << "the read inside a debugger's partial write";
  });
}

}  // namespace
}  // namespace tvp::gpu
