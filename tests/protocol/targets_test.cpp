// Every base-protocol target of the chip, each on its own.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/isa/address_map.h"
#include "models/memory/sram_timing.h"
#include "models/tpu/chip/chip.h"
#include "platforms/platform.h"
#include "tests/protocol/target_audit.h"
#include "tests/run_thread.h"

namespace tvp {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class Targets : public testing::Test {
 protected:
  static void audit(TargetSocket& target, const Probe& probe) {
    TargetAudit auditor("audit", probe);
    auditor.socket.bind(target);
    run_thread([&] { EXPECT_THAT(auditor.run(), IsEmpty()); });
  }

  std::unique_ptr<Memory> memory(bool is_private, std::uint64_t size = 0x1000) const {
    return std::make_unique<Memory>("memory", chip.clock,
                                    Memory::Options{.size = size, .is_private = is_private},
                                    std::make_unique<SramTiming>(SramConfig{}));
  }

  // For a socket that must be bound, and that the test does not use.
  static auto unused(TargetSocket& target) {
    auto idle = std::make_unique<TargetAudit>("idle", Probe{});
    idle->socket.bind(target);
    return idle;
  }

  const std::vector<unsigned char> word = {1, 2, 3, 4, 5, 6, 7, 8};
  const ChipConfig config = load_platform("tpu-v4").chip;
  const Clock clock{config.clock};
  ChipContext chip{config, clock, false};
};

TEST_F(Targets, SharedMemory) { audit(memory(false)->socket(), {0xFF8, word}); }

TEST_F(Targets, PrivateMemory) {
  audit(memory(true, 0x900)->socket(), {.address = 0x8F8, .data = word, .end = 0x900});
}

TEST_F(Targets, BusWithAWindowSmallerThanItsTarget) {
  const auto behind = memory(true);
  Bus bus("bus", 1);
  bus.map(0x5000, 0x100, behind->socket());
  audit(bus.input(0), {.address = 0x5010, .data = word, .end = 0x5100});
}

TEST_F(Targets, HostRegisters) {
  const auto ram = memory(true);
  HostPort host("host", chip);
  host.dma().bind_chip(ram->socket());
  sc_core::sc_signal<bool> interrupt;
  host.interrupt(interrupt);
  audit(host.registers(), {.address = isa::kStatus.offset, .data = word, .writes = false});
}

TEST_F(Targets, CoreRegisters) {
  const auto ram = memory(true);
  ScalarCore core("core", chip, 1);
  core.bind_bus(ram->socket());
  struct Owner : sc_core::sc_module {
    Owner(const sc_core::sc_module_name& name, ScalarCore& core)
        : sc_module(name), registers(core) {}
    CoreRegisters registers;
  } owner("owner", core);
  audit(owner.registers, {.address = isa::kCoreId.offset, .data = word, .writes = false});
}

TEST_F(Targets, EccRegisters) {
  EccRegisters registers("ecc", chip, [](bool) {});
  audit(registers.socket(), {isa::kEccEnable.offset, {3, 0, 0, 0, 0, 0, 0, 0}});
}

TEST_F(Targets, DetailedHbm) {
  const HbmConfig config = load_platform("hbm2-stack").chip.hbm;
  Hbm hbm(config, chip.clock, chip.counters, {.checks_protocol = true}, {.log = &chip.ecc});
  hbm.memory().plan_fault({.bits = {{config.size() - 1, 0}}}, 0);
  audit(hbm.memory().socket(), {.address = config.size() - 8, .data = word, .end = config.size()});
}

TEST_F(Targets, SyncFlagValues) {
  SyncFlags flags("flags", chip);
  audit(flags.socket(), {.address = isa::kFlagValue.offset, .data = word, .writes = false});
}

TEST_F(Targets, SyncFlagAdditions) {
  SyncFlags flags("flags", chip);
  audit(flags.socket(),
        {.address = isa::kFlagAdd.offset, .data = {1, 0, 0, 0, 0, 0, 0, 0}, .reads = false});
}

TEST_F(Targets, IssuePortStage) {
  const auto ram = memory(true);
  IssuePort port("issue", chip, 0, [] { return 0; }, [](bool) {});
  port.bind_bus(ram->socket());
  audit(port.socket(), {isa::kStageOffset, word});
}

TEST_F(Targets, CommandQueue) {
  SyncFlags flags("flags", chip);
  const auto idle = unused(flags.socket());
  CommandUnit unit("unit", chip, flags, std::make_unique<SyncEngine>());
  isa::Header sync{};
  sync.kind = isa::CommandKind::kSync;
  sync.bytes = sizeof sync;
  std::vector<unsigned char> descriptor(sizeof sync);
  store_unaligned(descriptor.data(), sync);
  audit(unit.queue_socket(), {.address = 0, .data = descriptor, .reads = false});
  EXPECT_EQ(chip.counters.units.at("unit").operations, 1);
}

class WholeChip : public Targets,
                  public testing::WithParamInterface<std::pair<std::uint64_t, std::uint64_t>> {};

TEST_P(WholeChip, TheLastBytesOfEachMemoryThroughTheHostPort) {
  Chip whole("chip", config, clock, false);
  sc_core::sc_signal<bool> interrupt;
  whole.interrupt()(interrupt);
  const std::uint64_t end = GetParam().first + GetParam().second;
  audit(whole.host_socket(), {.address = end - word.size(), .data = word, .end = end});
}

INSTANTIATE_TEST_SUITE_P(Targets, WholeChip,
                         testing::Values(std::pair(isa::kHbm, 32 * kGiB),
                                         std::pair(isa::kCmem, 128 * kMiB),
                                         std::pair(isa::in_core(1, isa::kVmem), 16 * kMiB),
                                         std::pair(isa::in_core(1, isa::kSmem), kMiB),
                                         std::pair(isa::in_core(0, isa::kProgramRam), 64 * kMiB)));

struct DmiHolder : sc_core::sc_module {
  explicit DmiHolder(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_invalidate_direct_mem_ptr(this, &DmiHolder::invalidate);
  }
  void invalidate(sc_dt::uint64 start, sc_dt::uint64 end) { invalidated.emplace_back(start, end); }

  tlm_utils::simple_initiator_socket<DmiHolder, kBusWidth> socket{"socket"};
  std::vector<std::pair<std::uint64_t, std::uint64_t>> invalidated;
};

TEST_F(Targets, EveryInitiatorHearsWhenAPageMovesOnItsFirstWrite) {
  const auto ram = memory(true, 0x4000);
  Bus bus("bus", 2);
  bus.map(0x10000, 0x4000, ram->socket());
  DmiHolder reader("reader");
  DmiHolder writer("writer");
  reader.socket.bind(bus.input(0));
  writer.socket.bind(bus.input(1));
  run_thread([&] {
    Payload payload;
    tlm::tlm_dmi dmi;
    prepare(payload, tlm::TLM_READ_COMMAND, 0x11008, nullptr, 0);
    EXPECT_TRUE(reader.socket->get_direct_mem_ptr(payload, dmi));
    EXPECT_FALSE(dmi.is_write_allowed());
    prepare(payload, tlm::TLM_WRITE_COMMAND, 0x11008, word.data(), word.size());
    writer.socket->transport_dbg(payload);
  });
  EXPECT_THAT(reader.invalidated, ElementsAre(Pair(0x11000, 0x11FFF)));
  EXPECT_EQ(writer.invalidated, reader.invalidated);
}

}  // namespace
}  // namespace tvp
