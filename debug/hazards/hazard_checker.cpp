#include "debug/hazards/hazard_checker.h"

#include <algorithm>
#include <utility>

#include "debug/memory_access.h"
#include "models/isa/board_registers.h"

namespace tvp::debug {
namespace {

void join(std::vector<std::uint32_t>& known, const std::vector<std::uint32_t>& more) {
  known.resize(std::max(known.size(), more.size()));
  for (std::size_t actor = 0; actor < more.size(); ++actor)
    known[actor] = std::max(known[actor], more[actor]);
}

// Keeps what both know.
void meet(std::vector<std::uint32_t>& known, const std::vector<std::uint32_t>& other) {
  known.resize(std::min(known.size(), other.size()));
  for (std::size_t actor = 0; actor < known.size(); ++actor)
    known[actor] = std::min(known[actor], other[actor]);
}

// Which register of the array lies at the address, if any does.
std::optional<std::uint64_t> index_at(std::uint64_t address, std::uint64_t block,
                                      const isa::Register& where) {
  const std::uint64_t offset = address - block - where.offset;
  if (offset % where.stride != 0 || offset / where.stride >= where.count) return std::nullopt;
  return offset / where.stride;
}

void add_end_of(const Use& use, std::vector<std::uint32_t>& known) {
  known.resize(std::max<std::size_t>(known.size(), use.actor + 1));
  known[use.actor] = std::max(known[use.actor], use.step);
}

bool polls_interrupts(const riscv::Instruction& instruction) {
  const riscv::Form form = riscv::form_of(instruction.op);
  const bool uses_csr = form == riscv::Form::kCsr || form == riscv::Form::kCsrImmediate;
  return instruction.op == riscv::Op::kWfi || (uses_csr && instruction.immediate == kMip);
}

std::uint64_t key_of(const ChipContext& chip, std::uint64_t core, std::uint64_t part) {
  return (chip.number * isa::kMostCores + core) << 8 | part;
}

struct Location {
  std::string_view memory;
  std::uint64_t address;
  std::string owner;
};

Location locate(std::uint64_t in_slice) {
  const std::uint64_t address = in_slice % bit(isa::kChipShift);
  const std::string chip = fmt::format("chip{}", (in_slice >> isa::kChipShift) - 1);
  if (address >= isa::kHbm || address < isa::kCoreWindows)
    return {address >= isa::kHbm ? "HBM" : "CMEM", address, chip};
  const std::uint64_t local = (address - isa::kCoreWindows) % isa::kCoreWindowSize;
  return {local >= isa::kVmem         ? "VMEM"
          : local >= isa::kProgramRam ? "RAM"
                                      : "SMEM",
          local,
          fmt::format("{}.core{}", chip, (address - isa::kCoreWindows) / isa::kCoreWindowSize)};
}

}  // namespace

std::uint32_t HazardChecker::actor_of(const ChipContext& chip, std::uint64_t core,
                                      const CommandUnit* unit) {
  const auto [entry, is_new] = actor_numbers_.try_emplace(
      key_of(chip, core, unit == nullptr ? isa::kQueueCount : unit->queue), actors_.size());
  if (is_new)
    actors_.push_back(
        {unit == nullptr ? fmt::format("chip{}.core{}.scalar", chip.number, core) : unit->name(),
         &chip, unit == nullptr});
  return entry->second;
}

HazardChecker::Knowledge HazardChecker::publish(std::uint32_t core) {
  add_end_of({core, ++actors_[core].steps}, actors_[core].at_start);
  return actors_[core].at_start;
}

HazardChecker::FlagHistory& HazardChecker::history_of(const ChipContext& chip, std::uint64_t core,
                                                      std::uint64_t flag) {
  return flags_.try_emplace(key_of(chip, core, flag), FlagHistory{{0, {}}}).first->second;
}

// Forgetting old values can hide a hazard, and never makes one up.
void HazardChecker::signal(const ChipContext& chip, std::uint64_t core, std::uint64_t flag,
                           std::uint32_t amount, const Knowledge& known) {
  constexpr std::size_t kNumbersKept = 100'000;
  for (std::uint64_t each = 0; amount != 0 && each < chip.config.cores; ++each) {
    if (each != core && core != isa::kEveryCore) continue;
    FlagHistory& history = history_of(chip, each, flag);
    auto next = history.back();
    next.first += amount;
    join(next.second, known);
    if (next.first < history.back().first) history.clear();
    history.push_back(std::move(next));
    if (history.size() > kNumbersKept / actors_.size()) history.pop_front();
  }
}

void HazardChecker::learn(const FlagHistory& history, std::uint64_t threshold,
                          Knowledge& known) const {
  if (threshold == 0) return;
  const auto reached = std::ranges::lower_bound(
      history, threshold, {}, [](const auto& value) { return std::uint64_t{value.first}; });
  join(known, (reached == history.end() ? history.back() : *reached).second);
}

void HazardChecker::learn_any(const ChipContext& chip, const std::vector<RingingAlarm>& alarms,
                              Knowledge& known) {
  std::optional<Knowledge> common;
  for (const auto& [core, flag, threshold] : alarms) {
    Knowledge from_flag;
    learn(history_of(chip, core, flag), threshold, from_flag);
    if (!common) common = from_flag;
    meet(*common, from_flag);
  }
  if (common) join(known, *common);
}

void HazardChecker::learn_from_interrupt(const ScalarCore& core, Trap::Cause interrupt) {
  Actor& actor = actors_[actor_of(core.chip(), core.id(), nullptr)];
  if (interrupt == Trap::Cause::kSoftwareInterrupt) join(actor.at_start, actor.of_callers);
  if (interrupt == Trap::Cause::kExternalInterrupt)
    learn_any(core.chip(), alarms_behind_interrupt(core.chip(), core.id()), actor.at_start);
}

void HazardChecker::on_trap(ScalarCore& core, const Trap& trap) {
  learn_from_interrupt(core, trap.cause);
}

void HazardChecker::on_load(const ChipContext& chip, std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t first = in_slice(chip.number, address);
  if (bytes > 0)
    memory_.write(first, first + bytes, {}, [](std::uint64_t, const ShadowMemory::History&) {});
}

void HazardChecker::before_instruction(ScalarCore& core) {
  const std::optional<riscv::Instruction> instruction = core.next_instruction();
  if (!instruction) return;
  const std::uint32_t actor = actor_of(core.chip(), core.id(), nullptr);
  if (std::exchange(actors_[actor].has_polled, polls_interrupts(*instruction))) {
    for (const Trap::Cause interrupt :
         {Trap::Cause::kSoftwareInterrupt, Trap::Cause::kExternalInterrupt}) {
      if (core.hart().csrs.line(interrupt).is_high_at(core.hart().progress.cycle - 1))
        learn_from_interrupt(core, interrupt);
    }
  }
  const std::optional<MemoryAccess> access = core.hart().access_of(*instruction);
  if (!access || isa::is_device(access->address) || access->address >= isa::kCoreWindowSize) return;
  const std::uint64_t first =
      in_slice(core.chip().number, isa::in_core(core.id(), access->address));
  check({actor, actors_[actor].steps + 1, core.hart().pc}, actors_[actor].at_start, first,
        first + access->bytes, access->writes);
}

void HazardChecker::after_access(ScalarCore& core, const MemoryAccess& access) {
  if (access.address < isa::kBoardSize) after_board_access(core, access);
  if (access.address - isa::kSyncFlags < isa::kRegisterPageSize) after_flag_access(core, access);
}

void HazardChecker::after_flag_access(const ScalarCore& core, const MemoryAccess& access) {
  const ChipContext& chip = core.chip();
  const std::uint32_t actor = actor_of(chip, core.id(), nullptr);
  Knowledge& known = actors_[actor].at_start;
  if (const auto flag = index_at(access.address, isa::kSyncFlags, isa::kFlagAdd))
    signal(chip, core.id(), *flag, static_cast<std::uint32_t>(access.value), publish(actor));
  for (const isa::Register& where : {isa::kFlagValue, isa::kFlagWait}) {
    if (const auto flag = index_at(access.address, isa::kSyncFlags, where))
      learn(history_of(chip, core.id(), *flag), access.value, known);
  }
  const std::uint64_t byte = access.address - isa::kSyncFlags - isa::kFlagsRinging.offset;
  if (byte >= isa::kFlagsRinging.bytes) return;
  for (const RingingAlarm& alarm : alarms_among(chip, core.id(), access.value << 8 * byte))
    learn_any(chip, {alarm}, known);
}

void HazardChecker::after_board_access(const ScalarCore& core, const MemoryAccess& access) {
  const ChipContext& chip = core.chip();
  const std::uint32_t actor = actor_of(chip, core.id(), nullptr);
  const auto called = index_at(access.address, isa::kClint, isa::kMsip);
  if (called && *called < chip.config.cores && (access.value & 1) != 0) {
    const std::uint32_t callee = actor_of(chip, *called, nullptr);
    access.writes ? join(actors_[callee].of_callers, publish(actor))
                  : join(actors_[actor].at_start, actors_[callee].of_callers);
  }
  if (access.writes) return;
  Knowledge& known = actors_[actor].at_start;
  if (index_at(access.address, isa::kPlic, isa::kPlicClaim))
    learn_any(chip, alarms_behind_source(chip, access.value), known);
  const auto word = index_at(access.address, isa::kPlic, isa::kPlicPending);
  for (std::uint64_t place = 0; word && place < 32; ++place) {
    if ((access.value & bit(place)) != 0)
      learn_any(chip, alarms_behind_source(chip, 32 * *word + place), known);
  }
}

void HazardChecker::on_push(const CommandUnit& unit, const Job& job) {
  const std::uint32_t actor = actor_of(unit.chip(), unit.core, &unit);
  const Knowledge known = publish(actor_of(unit.chip(), unit.core, nullptr));
  commands_[job.id] = {{actor, ++actors_[actor].steps, job.header().pc}, known};
}

// A unit starts its commands in order, so one knows what those before it waited for.
void HazardChecker::on_start(const CommandUnit& unit, const Job& job) {
  Command& command = commands_.at(job.id);
  Knowledge& of_unit = actors_[command.use.actor].at_start;
  join(of_unit, command.known);
  for (const isa::Wait& wait : job.header().waits) {
    for (int flag = wait.flag; flag < wait.flag + wait.span; ++flag)
      learn(history_of(unit.chip(), unit.core, flag), wait.threshold, of_unit);
  }
  command.known = of_unit;
}

void HazardChecker::on_transfer(const CommandUnit& unit, const Job& job, const Transfer& transfer,
                                bool writes) {
  const Command& command = commands_.at(job.id);
  for_each_stretch(unit, transfer, [&](std::uint64_t first, std::uint64_t end) {
    check(command.use, command.known, first, end, writes);
  });
}

// It completes them in order too.
void HazardChecker::on_complete(const CommandUnit& unit, const Job& job) {
  const Command command = std::move(commands_.extract(job.id).mapped());
  Knowledge& known = actors_[command.use.actor].at_end;
  join(known, command.known);
  add_end_of(command.use, known);
  const isa::Signal& given = job.header().signal;
  signal(unit.chip(), given.core == isa::kOwnCore ? unit.core : given.core, given.flag,
         given.amount, known);
}

void HazardChecker::on_arrival(const ChipContext& chip, const RemoteSignal& remote) {
  const Command& command = commands_.at(remote.cause);
  Knowledge known = command.known;
  add_end_of(command.use, known);
  signal(chip, remote.core, remote.flag, remote.amount, known);
}

void HazardChecker::check(const Use& use, const Knowledge& known, std::uint64_t first,
                          std::uint64_t end, bool writes) {
  using enum Hazard::Kind;
  const bool is_core = actors_[use.actor].is_core;
  const auto has_ended = [&](const Use& other) {
    if (other.actor == use.actor && (is_core || other.step == use.step)) return true;
    return other.step <= (other.actor < known.size() ? known[other.actor] : 0);
  };
  const auto visit = [&](std::uint64_t address, const ShadowMemory::History& history) {
    if (history.writer && !has_ended(*history.writer))
      report(writes ? kWriteAfterWrite : kReadAfterWrite, address, use, history.writer);
    if (!writes && !history.writer && !is_core) report(kNeverWritten, address, use, std::nullopt);
    // A unit writes nothing until its earlier commands have read.
    for (const Use& reader : history.readers) {
      if (writes && !has_ended(reader) && (reader.actor != use.actor || reader.step > use.step))
        report(kWriteAfterRead, address, use, reader);
    }
  };
  writes ? memory_.write(first, end, use, std::ref(visit))
         : memory_.read(first, end, use, std::ref(visit));
}

void HazardChecker::report(Hazard::Kind kind, std::uint64_t address, const Use& use,
                           const std::optional<Use>& other) {
  using enum Hazard::Kind;
  if (hazards_.size() == kMostHazards ||
      !reported_.emplace(kind, use.pc, other ? other->pc : 0).second)
    return;
  const auto describe = [this](const Use& who) {
    const Actor& actor = actors_[who.actor];
    return fmt::format("{} ({} {})", actor.name, actor.is_core ? "at pc" : "command from pc",
                       actor.chip->describe_pc(who.pc));
  };
  const auto [memory, local, owner] = locate(address);
  const bool reads = kind == kReadAfterWrite || kind == kNeverWritten;
  const std::string message =
      fmt::format("{} {} {} of {} at {}, which {}", describe(use), reads ? "reads" : "overwrites",
                  memory, owner, actors_[use.actor].chip->describe_pc(local),
                  other ? fmt::format("{} {}, with no sync between them", describe(*other),
                                      kind == kWriteAfterRead ? "reads" : "writes")
                        : "was never written");
  hazards_.push_back(
      {kind,
       local,
       {actors_[use.actor].name, use.pc},
       other ? std::optional<Hazard::Party>({actors_[other->actor].name, other->pc}) : std::nullopt,
       message});
}

}  // namespace tvp::debug
