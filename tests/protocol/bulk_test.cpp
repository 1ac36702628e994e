// The four-phase data paths, with a checker on every hop.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>

#include "models/common/crossbar.h"
#include "models/memory/memory.h"
#include "models/memory/sram_timing.h"
#include "tests/protocol/phase_checker.h"
#include "tests/run_thread.h"

namespace tvp {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

// The ways in which the protocol lets an initiator end a response, or a target take a request.
enum class Manner : std::uint8_t { kCompleted, kUpdated, kAccepted };

// Passes a hop through a checker, and ends each response three cycles late, in the given manner.
class Monitor : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Monitor, kBusWidth, BulkProtocol> in{"in"};
  tlm_utils::simple_initiator_socket<Monitor, kBusWidth, BulkProtocol> out{"out"};
  PhaseChecker checker;

  Monitor(const sc_core::sc_module_name& name, Manner manner) : sc_module(name), manner_(manner) {
    in.register_nb_transport_fw(this, &Monitor::forward);
    out.register_nb_transport_bw(this, &Monitor::backward);
  }

 private:
  tlm::tlm_sync_enum forward(BulkPayload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    if (phase != kEndData) checker.see(payload, phase, true, sc_time_stamp() + delay);
    return out->nb_transport_fw(payload, phase, delay);
  }

  tlm::tlm_sync_enum backward(BulkPayload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    checker.see(payload, phase, false, sc_time_stamp() + delay);
    if (in->nb_transport_bw(payload, phase, delay) == tlm::TLM_ACCEPTED) return tlm::TLM_ACCEPTED;
    const sc_time late(3, sc_core::SC_NS);
    if (manner_ == Manner::kAccepted) {
      sc_core::sc_spawn([this, &payload, late] {
        sc_core::wait(late);
        tlm::tlm_phase end = tlm::END_RESP;
        sc_time none;
        forward(payload, end, none);
      });
      return tlm::TLM_ACCEPTED;
    }
    delay += late;
    checker.complete(payload, sc_time_stamp() + delay);
    if (manner_ == Manner::kCompleted) return tlm::TLM_COMPLETED;
    phase = tlm::END_RESP;
    return tlm::TLM_UPDATED;
  }

  Manner manner_;
};

// Makes requests, and records their answers.
class Requester : public sc_core::sc_module {
 public:
  BulkInitiator port;
  PayloadPool pool;
  std::deque<Transfer> transfers;
  std::vector<tlm::tlm_response_status> statuses;
  std::vector<Cycles> cycles;

  Requester(const sc_core::sc_module_name& name, const Clock& clock)
      : sc_module(name), port("port", clock, [this](BulkPayload& payload, Cycles cycle) {
          statuses.push_back(payload.get_response_status());
          cycles.push_back(cycle);
          payload.release();
        }) {}

  // Eight bytes. A write stores `value`.
  BulkPayload& make(tlm::tlm_command command, std::uint64_t address, std::uint64_t value = 0) {
    Transfer& transfer = transfers.emplace_back(Transfer{address, {Strided(sizeof value)}});
    Buffer bytes(sizeof value);
    store_unaligned(bytes.data(), value);
    if (command == tlm::TLM_WRITE_COMMAND)
      transfer.data = std::make_shared<TileData>(std::move(bytes));
    return pool.take(command, transfer);
  }
  void write(std::uint64_t address, std::uint64_t value) {
    port.send(0, make(tlm::TLM_WRITE_COMMAND, address, value));
  }
  // A streamed write whose data does not exist yet.
  BulkPayload& open(std::uint64_t address, std::uint64_t bytes = 8) {
    Transfer& transfer = transfers.emplace_back(Transfer{address, bytes_in_a_row(bytes)});
    BulkPayload& payload = pool.take(tlm::TLM_WRITE_COMMAND, transfer, kNever);
    port.send(0, payload);
    return payload;
  }
  // Its first eight bytes are `value`.
  void close(BulkPayload& payload, std::uint64_t value, Cycles last_byte) {
    Buffer bytes(payload.get_data_length());
    std::memset(bytes.data(), 0, bytes.size());
    store_unaligned(bytes.data(), value);
    payload.transfer->data = std::make_shared<TileData>(std::move(bytes));
    port.end_data(0, payload, last_byte);
  }
  void read(std::uint64_t address) { port.send(0, make(tlm::TLM_READ_COMMAND, address)); }
  std::uint64_t value(std::size_t transfer) const {
    return load_unaligned<std::uint64_t>(transfers[transfer].data->own());
  }
};

// Two requesters, a crossbar, and at 0x1000 a memory that holds two transactions.
class Interconnect : public sc_core::sc_module {
 public:
  Interconnect(const sc_core::sc_module_name& name, Manner manner)
      : sc_module(name), above("above", manner), below("below", manner) {
    first.port.bind(above.in);
    above.out.bind(crossbar_.input());
    second.port.bind(crossbar_.input());
    crossbar_.map(0x1000, 0x1000, below.in);
    below.out.bind(memory_.bulk_socket());
    unused_.bind(memory_.socket());
  }

  const Clock clock{1'000'000'000};
  Requester second{"second", clock};
  Requester first{"first", clock};
  Monitor above, below;

 private:
  Crossbar crossbar_{"crossbar", clock};
  Memory memory_{"memory",
                 clock,
                 {.size = 0x1000, .queue = 2},
                 std::make_unique<SramTiming>(SramConfig{.latency = 20})};
  tlm_utils::simple_initiator_socket<Interconnect, kBusWidth> unused_{"unused"};
};

void settle() { sc_core::wait(1, sc_core::SC_US); }

class BulkTargets : public testing::TestWithParam<Manner> {
 protected:
  void TearDown() override {
    for (const Monitor* monitor : {&fabric.above, &fabric.below}) {
      EXPECT_THAT(monitor->checker.broken(), IsEmpty());
      EXPECT_GT(monitor->checker.completed(), 0);
    }
    EXPECT_EQ(fabric.first.pool.in_use() + fabric.second.pool.in_use(), 0);
  }

  Interconnect fabric{"fabric", GetParam()};
  Requester& first = fabric.first;
  Requester& second = fabric.second;
};

TEST_P(BulkTargets, MoveDataUnderBackPressure) {
  run_thread([&] {
    for (std::uint64_t i = 0; i < 10; ++i) first.write(0x1000 + 8 * i, 100 + i);
    settle();
    for (std::uint64_t i = 0; i < 10; ++i) second.read(0x1000 + 8 * i);
  });
  EXPECT_THAT(first.statuses, Each(tlm::TLM_OK_RESPONSE));
  EXPECT_GT(first.cycles.back(), 5 * 20) << "ten writes, two at a time";
  for (std::size_t i = 0; i < 10; ++i) EXPECT_EQ(second.value(i), 100 + i);
}

TEST_P(BulkTargets, AReadKeepsItsDataWhenTheMemoryChanges) {
  run_thread([&] {
    first.write(0x1000, 1);
    settle();
    second.read(0x1000);
    settle();
    first.write(0x1000, 2);
  });
  EXPECT_EQ(second.value(0), 1);
}

TEST_P(BulkTargets, TheLowerPortWinsWhicheverProcessRunsFirst) {
  run_thread([&] {
    second.read(0x1000);
    first.read(0x1000);
    settle();
    first.read(0x1000);
    second.read(0x1000);
  });
  EXPECT_LT(first.cycles[0], second.cycles[0]);
  EXPECT_EQ(first.cycles[1] - first.cycles[0], 1000);
  EXPECT_EQ(second.cycles[1] - second.cycles[0], 1000);
}

TEST_P(BulkTargets, AnswerWhatTheyCannotDoWithItsError) {
  unsigned char enable = TLM_BYTE_DISABLED;
  run_thread([&] {
    const auto attempt = [&](std::uint64_t address, auto spoil) {
      BulkPayload& payload = first.make(tlm::TLM_READ_COMMAND, address);
      spoil(payload);
      first.port.send(0, payload);
      settle();
    };
    attempt(0x2000, [](BulkPayload&) {});
    attempt(0x1FFC, [](BulkPayload&) {});
    attempt(0x1000, [&](BulkPayload& payload) { payload.set_byte_enable_ptr(&enable); });
    attempt(0x1000, [](BulkPayload& payload) { payload.set_streaming_width(4); });
    attempt(0x1000, [](BulkPayload& payload) { payload.set_data_length(4); });
    attempt(0x1000, [](BulkPayload& payload) { payload.set_command(tlm::TLM_IGNORE_COMMAND); });
  });
  EXPECT_THAT(first.statuses,
              ElementsAre(tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_ADDRESS_ERROR_RESPONSE,
                          tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE, tlm::TLM_BURST_ERROR_RESPONSE,
                          tlm::TLM_BURST_ERROR_RESPONSE, tlm::TLM_OK_RESPONSE));
}

// The memory takes 8 bytes a cycle and 20 cycles more, and each of the two hops takes a cycle.
TEST_P(BulkTargets, AStreamedWriteEndsWithItsPortOrItsDataWhicheverIsLater) {
  run_thread([&] {
    for (const Cycles data_cycles : {50, 400}) {
      const Cycles start = fabric.clock.now();
      BulkPayload& write = first.open(0x1000, 800);
      sc_core::wait(10, sc_core::SC_NS);
      first.close(write, data_cycles, start + data_cycles);
      settle();
    }
    second.read(0x1000);
  });
  EXPECT_THAT(first.cycles, ElementsAre(2 + 100 + 20, 1010 + 400 + 2 + 20));
  EXPECT_EQ(second.value(0), 400);
}

TEST_P(BulkTargets, AWriteMayBeClosedAnywhereOnItsWay) {
  run_thread([&] {
    for (int head_start = 0; head_start < 5; ++head_start) {
      const Cycles start = fabric.clock.now();
      first.read(0x1000);
      BulkPayload& write = first.open(0x1000);
      sc_core::wait(head_start, sc_core::SC_NS);
      first.close(write, 1, start + 100);
      settle();
      EXPECT_EQ(first.cycles.back() - start, 100 + 2 + 20) << head_start;
    }
  });
  EXPECT_THAT(first.statuses, Each(tlm::TLM_OK_RESPONSE));
}

TEST_P(BulkTargets, OpenWritesLeaveRoomForTheReadsThatFeedThem) {
  run_thread([&] {
    const std::array writes = {&first.open(0x1000), &first.open(0x1008), &first.open(0x1010)};
    first.read(0x1800);
    settle();
    EXPECT_EQ(first.statuses.size(), 1);
    for (BulkPayload* write : writes) first.close(*write, 1, fabric.clock.now());
  });
  EXPECT_THAT(first.statuses, testing::AllOf(testing::SizeIs(4), Each(tlm::TLM_OK_RESPONSE)));
}

TEST_P(BulkTargets, RefuseDataThatEndsInThePast) {
  run_thread([&] {
    for (const Cycles cycles_ago : {0, 1}) {
      BulkPayload& write = first.open(0x1000);
      settle();
      first.close(write, 7 + cycles_ago, fabric.clock.now() - cycles_ago);
      settle();
    }
    second.read(0x1000);
  });
  EXPECT_THAT(first.statuses, ElementsAre(tlm::TLM_OK_RESPONSE, tlm::TLM_GENERIC_ERROR_RESPONSE));
  EXPECT_EQ(second.value(0), 7);
}

TEST_P(BulkTargets, RefuseAnOpenWriteToNowhereAtOnceAndOneWithoutDataAtItsEnd) {
  run_thread([&] {
    first.open(0x1FFC);
    first.open(0x2000);
    BulkPayload& empty = first.open(0x1000);
    settle();
    first.port.end_data(0, empty, fabric.clock.now());
  });
  EXPECT_THAT(first.statuses,
              ElementsAre(tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_ADDRESS_ERROR_RESPONSE,
                          tlm::TLM_BURST_ERROR_RESPONSE));
}

INSTANTIATE_TEST_SUITE_P(Manners, BulkTargets,
                         testing::Values(Manner::kCompleted, Manner::kUpdated, Manner::kAccepted));

// Answers each request after four cycles, through the return path.
class PromptTarget : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<PromptTarget, kBusWidth, BulkProtocol> socket{"socket"};
  PhaseChecker checker;

  PromptTarget(const sc_core::sc_module_name& name, Manner manner)
      : sc_module(name), manner_(manner) {
    socket.register_nb_transport_fw(this, &PromptTarget::forward);
  }

 private:
  tlm::tlm_sync_enum forward(BulkPayload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    checker.see(payload, phase, true, sc_time_stamp() + delay);
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    delay += sc_time(4, sc_core::SC_NS);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (manner_ == Manner::kCompleted) {
      checker.complete(payload, sc_time_stamp() + delay);
      return tlm::TLM_COMPLETED;
    }
    phase = tlm::BEGIN_RESP;
    checker.see(payload, phase, false, sc_time_stamp() + delay);
    return tlm::TLM_UPDATED;
  }

  Manner manner_;
};

using BulkInitiators = testing::TestWithParam<Manner>;

TEST_P(BulkInitiators, HonourTheTimeAnnotatedOnTheReturnPath) {
  const Clock clock(1'000'000'000);
  Requester requester("requester", clock);
  PromptTarget target("target", GetParam());
  requester.port.bind(target.socket);
  run_thread([&] {
    for (int i = 0; i < 3; ++i) requester.read(0);
  });
  EXPECT_THAT(requester.cycles, ElementsAre(4, 8, 12));
  EXPECT_THAT(target.checker.broken(), IsEmpty());
  EXPECT_EQ(target.checker.completed(), 3);
}

INSTANTIATE_TEST_SUITE_P(Manners, BulkInitiators,
                         testing::Values(Manner::kCompleted, Manner::kUpdated));

}  // namespace
}  // namespace tvp
