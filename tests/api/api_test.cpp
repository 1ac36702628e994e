// The installed interface, used as an outside project uses it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tensorvp/tensorvp.h>
#include <tvp/commands.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "tests/api/system.h"

namespace tensorvp {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using sc_core::sc_time_stamp;
using sc_core::SC_US;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using tvp::run_thread;

class AtResolution : public testing::TestWithParam<int> {};

TEST_P(AtResolution, AModelGivesTheSameValuesAtEachLaunch) {
  sc_core::sc_set_time_resolution(GetParam(), sc_core::SC_FS);
  System system;
  auto& driver = system.driver;
  system.run(system.model, [&] {
    driver.set_input("b", std::vector<float>(64 * 32, 2));
    for (const float a : {1.0F, 3.0F, -5.0F}) {
      driver.set_input("a", std::vector<float>(16 * 64, a));
      driver.launch();
      ASSERT_EQ(driver.wait(), Outcome::kDone);
      EXPECT_THAT(driver.output("c"), testing::AllOf(testing::SizeIs(16 * 32), Each(128 * a)));
      const double expected =
          nlohmann::json::parse(std::ifstream(TEST_FOLDER "/gemm.json")).at("cycles");
      EXPECT_NEAR(static_cast<double>(driver.cycles()), expected, 0.03 * expected);
    }
  });
}
INSTANTIATE_TEST_SUITE_P(Femtoseconds, AtResolution, testing::Values(1, 1000, 100'000, 1'000'000));

TEST(Driver, RefusesAnInputThatItsTypeCannotHold) {
  System system;
  system.run(system.model, [&] {
    const auto give = [&] { system.driver.set_input("a", std::vector<float>(16 * 64, 1e-44F)); };
    EXPECT_THAT(give, refuses("bfloat16, which cannot hold"));
  });
}

TEST(Driver, AScanOutputIsAsLongAsItsLoopRan) {
  System system;
  // Its loop gives 0, 1 and so on up to `limit`, and has room for 16 of them.
  system.run(Program(FORMATS_FOLDER "/count-to-limit.format2.elf"), [&] {
    for (const std::int64_t limit : {5, 2}) {
      system.driver.set_input("limit", std::vector<std::int64_t>{limit});
      system.driver.launch();
      system.driver.wait();
      std::vector<std::int64_t> counts(limit + 1);
      std::iota(counts.begin(), counts.end(), 0);
      EXPECT_EQ(system.driver.integer_output("y"), counts);
    }
  });
}

TEST(Driver, CopiesAtTheSpeedOfTheLink) {
  System system(Platform("tpu-v4", {"host.bandwidth=8GB/s"}));
  system.run(system.firmware, [&] {
    std::vector<char> sent(20'000'001), received(sent.size());
    std::iota(sent.begin(), sent.end(), 0);
    const std::uint64_t buffer = system.driver.allocate(sent.size());
    const sc_time start = sc_time_stamp();
    system.driver.copy_to_chip(buffer, sent.data(), sent.size());
    const sc_time middle = sc_time_stamp();
    system.driver.copy_from_chip(received.data(), buffer, sent.size());
    EXPECT_TRUE(received == sent);
    for (const sc_time& time : {middle - start, sc_time_stamp() - middle}) {
      EXPECT_GT(time.to_seconds(), 2.5e-3);
      EXPECT_LT(time.to_seconds(), 2.52e-3);
    }
  });
}

TEST(Driver, UntimedCopiesTakeNoTime) {
  System system(Platform(), {.timed_copies = false});
  system.run(system.firmware, [&] {
    EXPECT_EQ(sc_time_stamp(), sc_core::SC_ZERO_TIME);
    system.expect_a_good_copy();
  });
}

class AfterReset : public testing::TestWithParam<std::pair<Task, const char*>> {};

TEST_P(AfterReset, TheChipWorksAgain) {
  const auto& [task, fault] = GetParam();
  System system;
  auto& driver = system.driver;
  system.chip.debug(system.firmware);
  system.run(system.firmware, [&, task = task, fault = std::string(fault)] {
    for (int round = 0; round < 2; ++round) {
      driver.launch({task});
      const sc_time start = sc_time_stamp();
      EXPECT_EQ(driver.wait(sc_time(50, SC_US)),
                fault.empty() ? Outcome::kTimedOut : Outcome::kFaulted);
      EXPECT_LE(sc_time_stamp() - start, sc_time(50, SC_US));
      EXPECT_THAT(driver.fault(), HasSubstr(fault));
      EXPECT_THAT([&] { driver.launch(); }, refuses("reset it"));
      driver.reset();
      EXPECT_EQ(driver.fault(), "");
      system.expect_a_good_copy();
      system.expect_a_good_copy();
    }
  });
}
INSTANTIATE_TEST_SUITE_P(Tasks, AfterReset,
                         testing::Values(std::pair(kSpin, ""), std::pair(kStall, ""),
                                         std::pair(kFillQueue, ""), std::pair(kSleep, ""),
                                         std::pair(kLongCopies, ""),
                                         std::pair(kCrash, "cannot store to address 0x8"),
                                         std::pair(kBadCommand, "<main+")));

TEST(Driver, AResetAtAnyMomentOfAModelDoesNoHarm) {
  System system;
  auto& driver = system.driver;
  system.run(system.model, [&] {
    driver.set_input("b", std::vector<float>(64 * 32, 1));
    for (int moment = 0; moment < 80; ++moment) {
      driver.set_input("a", std::vector<float>(16 * 64, static_cast<float>(moment)));
      driver.launch();
      sc_core::wait(29 * moment, SC_NS);
      driver.reset();
      driver.launch();
      ASSERT_EQ(driver.wait(sc_time(100, SC_US)), Outcome::kDone) << moment << driver.fault();
      ASSERT_THAT(driver.output("c"), Each(64 * moment));
    }
  });
}

TEST(Driver, BuffersAreDisjointAndAreUsedAgain) {
  System system(Platform("tpu-v4", {"hbm.stack_size=1MiB"}));
  auto& driver = system.driver;
  system.run(system.model, [&] {
    const std::uint64_t first = driver.allocate(3 << 20), second = driver.allocate(1000);
    EXPECT_LE(second + 1000, first);
    EXPECT_THAT([&] { driver.allocate((1 << 20) - 4096); }, refuses("no room"));
    driver.release(first);
    EXPECT_THAT([&] { driver.release(first); }, refuses("not allocated"));
    EXPECT_EQ(driver.allocate(3 << 20), first);
  });
}

TEST(Driver, RefusesMisuseByName) {
  EXPECT_THAT([] { const Platform unknown("tpu-v99"); }, refuses("tpu-v99"));
  EXPECT_THAT([] { const Program missing("missing.elf"); }, refuses("missing.elf"));
  System system(Platform("tpu-v5e"));
  auto& driver = system.driver;
  EXPECT_THAT([&] { driver.launch(); }, refuses("not open"));
  EXPECT_THAT([&] { driver.open(); }, refuses("thread"));
  system.run(system.firmware, [&] {
    int word = 0;
    EXPECT_THAT([&] { driver.wait(); }, refuses("nothing has been launched"));
    EXPECT_THAT([&] { driver.load(system.model); }, refuses("compiled for tpu-v4"));
    EXPECT_THAT([&] { driver.output("c"); }, refuses("no output 'c'"));
    EXPECT_THAT([&] { driver.copy_from_chip(&word, TVP_HBM - 4, sizeof word); },
                refuses("outside"));
    system.expect_a_good_copy();
  });
}

TEST(Chip, WritesItsConsoleToTheGivenStream) {
  std::ostringstream console;
  System system;
  system.chip.set_console(console);
  system.run(system.firmware, [&] {
    system.driver.launch({kGreet});
    EXPECT_EQ(system.driver.wait(), Outcome::kDone);
  });
  EXPECT_EQ(console.str(), "hello\n");
}

TEST(Chip, TakesAnotherModelAsADevice) {
  System system;
  Hbm<256> device("device"), other("other");
  system.chip.attach(0x2000'0000, 0x1000, device.socket);
  EXPECT_THAT([&] { system.chip.attach(0x2000'0800, 0x1000, other.socket); }, refuses("overlaps"));
  EXPECT_THAT([&] { system.chip.attach(0x4000'0000, 0x1000, other.socket); },
              refuses("lies between"));
  EXPECT_THAT([&] { system.chip.attach_interrupt(10, system.line); }, refuses("but not 10"));
  system.run(system.firmware, [&] {
    system.driver.launch({kUseDevice});
    EXPECT_EQ(system.driver.wait(), Outcome::kDone);
    std::uint64_t seen = 0;
    system.driver.copy_from_chip(&seen, system.firmware.address_of("seen"), sizeof seen);
    EXPECT_EQ(seen, 12);
    EXPECT_GT(system.driver.cycles(), 12 * 100);  // each access waits for the memory
  });
}

TEST(Blocks, AnMxuDropsABadCommandAndGoesOn) {
  Master master("master");
  Mxu<> mxu("mxu");
  master.socket.bind(mxu.socket);
  run_thread([&] {
    std::array<std::int8_t, 4> a = {1, -2, 3, 127};
    master.send(tlm::TLM_WRITE_COMMAND, mxu.kVmem, a.data(), sizeof a);
    const tvp_tile operand = tvp_tile_at(TVP_VMEM, TVP_TYPE_INT8, 2);
    for (const std::uint64_t target : {0x7000'0000, 64}) {
      tvp_matrix command;
      tvp_multiply(&command, tvp_tile_at(TVP_VMEM + target, TVP_TYPE_INT32, 2), operand, operand, 2,
                   2, 2);
      tvp_then(&command.header, 0);
      master.send(tlm::TLM_WRITE_COMMAND, mxu.kQueue, &command, sizeof command);
    }
    std::uint64_t both = 2;
    master.send(tlm::TLM_WRITE_COMMAND, mxu.kAwait, &both, sizeof both);
    std::array<std::int32_t, 4> c{};
    master.send(tlm::TLM_READ_COMMAND, mxu.kVmem + 64, c.data(), sizeof c);
    EXPECT_THAT(c, ElementsAre(-5, -256, 384, 16123));
  });
  EXPECT_THAT(mxu.errors(), ElementsAre(HasSubstr("outside memory")));
}

class Routers : public testing::TestWithParam<const char*> {};

TEST_P(Routers, TakeLongerOverMoreHopsAndForMoreBytes) {
  const Platform platform("tpu-v4", {GetParam(), "ici.hop_latency=200ns"});
  Master master("master");
  Router<> line("line", platform, {.shape = "4", .window = 1 << 24});
  Hbm<> near("near", platform), far("far", platform);
  master.socket.bind(line.in(0));
  line.out(1).bind(near.socket);
  line.out(3).bind(far.socket);
  run_thread([&] {
    std::vector<char> sent(1 << 20, 5), received(sent.size());
    const auto seconds_for = [&](tlm::tlm_command command, std::uint64_t node, char* data,
                                 unsigned bytes) {
      const sc_time start = sc_time_stamp();
      EXPECT_EQ(master.send(command, node << 24, data, bytes), tlm::TLM_OK_RESPONSE);
      return (sc_time_stamp() - start).to_seconds();
    };
    const double one_hop = seconds_for(tlm::TLM_READ_COMMAND, 1, received.data(), 4);
    EXPECT_NEAR(seconds_for(tlm::TLM_READ_COMMAND, 3, received.data(), 4) - one_hop, 2 * 2 * 200e-9,
                30e-9);
    EXPECT_NEAR(seconds_for(tlm::TLM_WRITE_COMMAND, 1, sent.data(), 1 << 20), 0x1p20 / 43.4e9,
                5e-6);
    seconds_for(tlm::TLM_READ_COMMAND, 1, received.data(), 1 << 20);
    EXPECT_TRUE(received == sent);
    for (const std::uint64_t node : {0, 2, 4})
      EXPECT_EQ(master.send(tlm::TLM_READ_COMMAND, node << 24, received.data(), 4),
                tlm::TLM_ADDRESS_ERROR_RESPONSE);
  });
}
INSTANTIATE_TEST_SUITE_P(Models, Routers, testing::Values("ici.model=flow", "ici.model=packet"));

}  // namespace
}  // namespace tensorvp
