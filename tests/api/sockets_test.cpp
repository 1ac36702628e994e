// The library's sockets against the base protocol (IEEE 1666-2011, clauses 11, 14 and 15).

#include <tvp/commands.h>

#include <random>
#include <span>
#include <string_view>

#include "tests/api/phase_master.h"
#include "tests/api/system.h"
#include "tests/api/users_memory.h"

namespace tensorvp {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using sc_core::sc_time_stamp;
using testing::ElementsAre;
using tvp::run_thread;
using Bytes = PhaseMaster::Bytes;

// Random reads and writes of a few pages, none of which waits for a response. Each read must give
// what it would if they had gone one by one.
void expect_program_order(PhaseMaster& master, std::uint64_t base) {
  std::mt19937 random(1);
  Bytes memory(16384);
  std::vector<std::pair<const Bytes*, Bytes>> reads;
  for (int i = 0; i < 400; ++i) {
    const std::size_t length = 1 + random() % (i % 4 == 0 ? 8192 : 64);
    const std::size_t address = random() % (memory.size() - length);
    const std::span part = std::span(memory).subspan(address, length);
    if (random() % 2 == 0) {
      reads.emplace_back(&master.read(base + address, length), Bytes(part.begin(), part.end()));
      continue;
    }
    std::ranges::fill(part, i);
    master.request(tlm::TLM_WRITE_COMMAND, base + address, {part.begin(), part.end()});
  }
  master.drain();
  for (const auto& [got, expected] : reads) ASSERT_TRUE(*got == expected);
}

class HbmSocket : public testing::TestWithParam<const char*> {};

TEST_P(HbmSocket, KeepsAsManyInFlightAsItsQueueHolds) {
  PhaseMaster master("master"), deep_master("deep_master");
  Hbm<> hbm("hbm", Platform("tpu-v4", {GetParam()}));
  Hbm<> deep("deep", Platform("tpu-v4", {GetParam(), "hbm.queue=256"}));
  master.socket.bind(hbm.socket);
  deep_master.socket.bind(deep.socket);
  run_thread([&] {
    // By Little's law, 32 reads of 64 bytes that take 82 ns or more give at most 25 GB/s.
    const double least = std::string_view(GetParam()).ends_with("fast") ? 20 : 15;
    EXPECT_THAT(master.gigabytes_a_second(0, 2000, 64),
                testing::AllOf(testing::Gt(least), testing::Lt(25)));
    EXPECT_THAT(master.gigabytes_a_second(0, 500, 4096),
                testing::AllOf(testing::Gt(500), testing::Lt(1200)));
    EXPECT_GT(deep_master.gigabytes_a_second(0, 2000, 64), 3 * 25);
  });
  EXPECT_EQ(master.most_in_flight, 32);
  EXPECT_EQ(deep_master.most_in_flight, 256);
}

TEST_P(HbmSocket, KeepsOverlappingAccessesInOrder) {
  PhaseMaster master("master");
  Hbm<> hbm("hbm", Platform("tpu-v4", {GetParam()}));
  master.socket.bind(hbm.socket);
  run_thread([&] { expect_program_order(master, 0); });
}

TEST_P(HbmSocket, TakesTimeForEachBeatOfAStream) {
  Master master("master");
  Hbm<> hbm("hbm", Platform("tpu-v4", {GetParam()}));
  master.socket.bind(hbm.socket);
  run_thread([&] {
    std::vector<std::uint64_t> words(4 * 1000 + 1);
    std::iota(words.begin(), words.end(), 0);
    tvp::Payload payload;
    tvp::prepare(payload, tlm::TLM_WRITE_COMMAND, 64, words.data(), 8 * words.size());
    payload.set_streaming_width(32);
    EXPECT_EQ(master.send(payload), tlm::TLM_OK_RESPONSE);
    // All beats go to one of the 64 pseudo-channels that share 1200 GB/s.
    const double least = 32'000 / (1200e9 / 64);
    EXPECT_GT(sc_time_stamp().to_seconds(), least);
    EXPECT_LT(sc_time_stamp().to_seconds(), 3 * least);
    words.resize(5);
    master.send(tlm::TLM_READ_COMMAND, 64, words.data(), 40);
    EXPECT_THAT(words, ElementsAre(4000, 3997, 3998, 3999, 0));
  });
}
INSTANTIATE_TEST_SUITE_P(Models, HbmSocket,
                         testing::Values("hbm.model=fast", "hbm.model=detailed"));

class SlowInitiator : public testing::TestWithParam<PhaseMaster::Ending> {};

TEST_P(SlowInitiator, HoldsResponsesAndThenRequestsBack) {
  PhaseMaster master("master");
  master.ending = GetParam();
  master.response_time = sc_time(64, SC_NS);
  Hbm<> hbm("hbm");
  master.socket.bind(hbm.socket);
  run_thread([&] { EXPECT_NEAR(master.gigabytes_a_second(0, 300, 64), 1, 0.01); });
  EXPECT_EQ(master.most_in_flight, 32);
}
INSTANTIATE_TEST_SUITE_P(Endings, SlowInitiator,
                         testing::Values(PhaseMaster::Ending::kCompleted,
                                         PhaseMaster::Ending::kUpdated,
                                         PhaseMaster::Ending::kLaterCall));

class RouterSocket : public testing::TestWithParam<const char*> {
 protected:
  static constexpr std::uint64_t kWindow = 1 << 20;

  void join(UsersMemory& memory) {
    master.socket.bind(router.in(0));
    router.out(1).bind(memory.socket);
  }

  PhaseMaster master{"master"};
  Router<> router{"router", Platform("tpu-v4", {GetParam()}), {.window = kWindow}};
};

TEST_P(RouterSocket, FillsALink) {
  UsersMemory memory("memory", UsersMemory::Style::kPhases, sc_time(100, SC_NS));
  join(memory);
  run_thread([&] { EXPECT_NEAR(master.gigabytes_a_second(kWindow, 256, 4096), 42, 1.4); });
}

TEST_P(RouterSocket, DeliversRequestsInOrder) {
  UsersMemory memory("memory", UsersMemory::Style::kWaitsUnderALock, sc_time(10, SC_NS));
  join(memory);
  run_thread([&] {
    expect_program_order(master, kWindow);
    master.request(tlm::TLM_WRITE_COMMAND, kWindow + 8, Bytes(100'000));
    master.read(kWindow, 8);
    master.drain();
  });
  EXPECT_THAT(memory.requests.back(), testing::Pair(0, 8));
}
INSTANTIATE_TEST_SUITE_P(Models, RouterSocket,
                         testing::Values("ici.model=flow", "ici.model=packet"));

TEST(Sockets, ADebugAccessStopsAtTheEndOfARoutersWindow) {
  Master master("master");
  Router<> router("router", Platform(), {.window = 0x1000});
  Hbm<> larger("larger");
  master.socket.bind(router.in(0));
  router.out(0).bind(larger.socket);
  run_thread([&] {
    Bytes data(6, 9);
    tvp::Payload payload;
    tvp::prepare(payload, tlm::TLM_READ_COMMAND, 0xFFC, data.data(), data.size());
    EXPECT_EQ(master.socket->transport_dbg(payload), 4);
    EXPECT_EQ(payload.get_data_length(), 6);
    EXPECT_THAT(data, ElementsAre(0, 0, 0, 0, 9, 9));
  });
}

TEST(Sockets, AnMxuTakesItsRegistersInOrder) {
  PhaseMaster master("master");
  Mxu<> mxu("mxu");
  master.socket.bind(mxu.socket);
  run_thread([&] {
    const tvp_tile operand = tvp_tile_at(TVP_VMEM, TVP_TYPE_INT8, 1);
    tvp_matrix command;
    tvp_multiply(&command, tvp_tile_at(TVP_VMEM + 64, TVP_TYPE_INT32, 1), operand, operand, 1, 1,
                 1);
    tvp_then(&command.header, 0);
    master.write(mxu.kVmem, std::int8_t{11});
    master.write(mxu.kQueue, command);
    master.write(mxu.kAwait, std::uint32_t{1});
    const Bytes& product = master.read(mxu.kVmem + 64, 4);
    master.drain();
    EXPECT_THAT(product, ElementsAre(121, 0, 0, 0));
  });
}

TEST(Sockets, AnAwaitBehindARouterHoldsBackItsOwnMasterAlone) {
  PhaseMaster master("master");
  Master other("other");
  Router<> router("router");
  Mxu<> mxu("mxu");
  master.socket.bind(router.in(1));
  other.socket.bind(router.in(0));
  router.out(0).bind(mxu.socket);
  run_thread([&] {
    master.write(mxu.kAwait, std::uint64_t{1});
    const Bytes& seen = master.read(mxu.kVmem, 1);
    sc_core::wait(50, sc_core::SC_US);
    other.write(mxu.kVmem, 42);
    other.write(mxu.kFlags + 8, 1);
    master.drain();
    EXPECT_THAT(seen, ElementsAre(42));
    expect_program_order(master, mxu.kVmem);
  });
}

TEST(Sockets, TwoThreadsAwaitDifferentFlagsOfAnMxu) {
  Master master("master");
  Mxu<> mxu("mxu");
  master.socket.bind(mxu.socket);
  std::vector<int> woken;
  run_thread([&] {
    for (const int flag : {0, 1, 2}) {
      sc_core::sc_spawn([&, flag] {
        master.write(mxu.kAwait + 0x20 * flag, 1);
        woken.push_back(flag);
      });
    }
    for (const int flag : {1, 2, 0}) {
      sc_core::wait(10, SC_NS);
      master.write(mxu.kFlags + 0x20 * flag + 8, 1);
    }
  });
  EXPECT_THAT(woken, ElementsAre(1, 2, 0));
}

TEST(Sockets, TheHostPortOverlapsReadsOfRegistersAndOfMemory) {
  PhaseMaster master("master");
  Chip<> chip("chip", Platform("tpu-v4", {"hbm.model=detailed"}));
  sc_core::sc_signal<bool> line;
  chip.interrupt(line);
  master.socket.bind(chip.host);
  run_thread([&] {
    std::vector<const Bytes*> seen;
    for (std::uint64_t value = 0; value < 100; ++value) {
      master.write(TVP_HOST_ARGUMENT(0), value);
      seen.push_back(&master.read(TVP_HOST_ARGUMENT(0), 4));
    }
    master.drain();
    EXPECT_EQ(sc_time_stamp(), sc_time(1000, SC_NS));  // one round trip
    for (std::size_t i = 0; i < seen.size(); ++i) EXPECT_THAT(*seen[i], ElementsAre(i, 0, 0, 0));
    EXPECT_GT(master.gigabytes_a_second(TVP_HBM, 1000, 64), 20);
    expect_program_order(master, TVP_HBM);
  });
}

}  // namespace
}  // namespace tensorvp
