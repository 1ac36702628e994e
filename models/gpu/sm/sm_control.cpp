#include <fmt/format.h>

#include "models/gpu/sm/sm.h"
#include "models/gpu/tensor/tensor_core.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kLongestSleep = 1'000'000;  // nanoseconds
constexpr std::uint64_t kNanosecondsInASecond = 1'000'000'000;

using Parts = std::vector<Paths::Path>;

void add_lane(Parts& parts, std::uint32_t pc, int lane) {
  auto part = std::ranges::find(parts, pc, &Paths::Path::pc);
  if (part == parts.end()) part = parts.insert(part, {pc, 0});
  part->lanes |= lane_bit(lane);
}

// What the lanes that take part in an exchange have brought.
struct Offered {
  Mask lanes = 0;
  std::array<std::uint64_t, kWarpSize> values;
};

// The value and the predicate that one lane takes away.
std::pair<std::uint32_t, bool> exchanged(const Instruction& instruction, const Registers& registers,
                                         const Offered& offered, int lane) {
  using enum Exchange;
  const auto source = [&](int i) { return registers[instruction.reads[i]][lane]; };
  const Exchange kind = instruction.exchange;
  if (kind <= kIndex) {
    const int step = static_cast<int>(source(2) & 31),
              segment = static_cast<int>(source(3) >> 8 & 31);
    const int last = (lane & segment) | (static_cast<int>(source(3) & 31) & ~segment);
    const int from = kind == kUp          ? lane - step
                     : kind == kDown      ? lane + step
                     : kind == kButterfly ? lane ^ step
                                          : (lane & segment) | (step & ~segment);
    const bool is_inside = kind == kUp ? from >= last : from <= last;
    return {offered.values[is_inside ? from : lane], is_inside};
  }
  const Mask members = offered.lanes & (source(4) == 0 ? kAllLanes : source(4));
  if (kind == kReduce) {
    std::uint64_t total = offered.values[lane];
    for_each_lane(members & ~lane_bit(lane), [&](int other) {
      total = evaluate(instruction.operation, {total, offered.values[other]});
    });
    return {total, true};
  }
  const Mask same = members & simd_lanes().lanes_with(offered.values.data(), 0,
                                                      kind >= kMatchAny ? offered.values[lane] : 1);
  const std::array<std::uint32_t, 6> results = {same == members,
                                                same != 0,
                                                same == 0 || same == members,
                                                same,
                                                same,
                                                same == members ? members : 0};
  return {results.at(static_cast<std::size_t>(kind) - static_cast<std::size_t>(kAll)),
          same == members};
}

}  // namespace

void Sm::execute(Warp& warp, const Instruction& instruction, Mask lanes, Cycles ready, Cycles now) {
  using enum Kind;
  if (instruction.kind == kBranch || instruction.kind == kCall)
    return branch(warp, instruction, lanes, now);
  switch (lanes == 0 ? kNothing : instruction.kind) {
    case kSpecial:
      read_special(warp, instruction, lanes, now);
      stamp_results(warp, instruction, stamp(ready, Stall::kDependency));
      break;
    case kLoad:
    case kStore:
    case kAtomic:
    case kAsyncCopy: access_memory(warp, instruction, lanes, now); break;
    case kMatrixLoad:
    case kMatrixStore:
    case kProduct: {
      const Mask met = meet(warp, instruction);
      if (met == 0) return;
      if (met != kAllLanes)
        throw LaneFault{std::countr_zero(lanes), "it needs all 32 threads of the warp"};
      if (instruction.kind == kProduct) {
        multiply(*instruction.product, instruction, warp.registers);
        counters_->tensor_macs += instruction.product->macs();
        stamp_results(warp, instruction, stamp(ready, Stall::kDependency));
      } else {
        move_matrix(warp, instruction, now);
      }
      return warp.paths.resume(met);
    }
    case kExchange:
      return exchange(
          warp, instruction, lanes,
          instruction.timing.pipe == Pipe::kLoadStore
              ? memory_.occupy(now, instruction.timing.ticks) + instruction.timing.latency
              : ready);
    case kAsyncCommit:
      if (warp.copy_groups.size() > kWarpSize) {
        warp.copy_groups[1].include(warp.copy_groups[0]);
        warp.copy_groups.erase(warp.copy_groups.begin());
      }
      warp.copy_groups.emplace_back();
      break;
    case kAsyncWait: {
      Due due;
      for (; warp.copy_groups.size() - 1 > instruction.offset;
           warp.copy_groups.erase(warp.copy_groups.begin()))
        due.include(warp.copy_groups[0]);
      hold(warp, due, Stall::kMemory);
      break;
    }
    case kFence:
      if (instruction.acquires) memory_.invalidate_l1();
      hold(warp,
           {instruction.acquires ? std::max(warp.stores_done, now + config_.l2.latency)
                                 : now + config_.shared.latency},
           Stall::kMemory);
      break;
    case kSleep: {
      const std::uint64_t nanoseconds = std::min<std::uint64_t>(
          warp.registers[instruction.reads[0]][std::countr_zero(lanes)], kLongestSleep);
      hold(warp, {now + nanoseconds * chip_.clock.hertz() / kNanosecondsInASecond}, Stall::kIdle);
      warp.polls += kPatience;
      break;
    }
    case kBarrier: return reach_barrier(warp, instruction, now);
    case kReturn:
      warp.hold = stamp(now + config_.branch_latency, Stall::kFetch);
      return warp.paths.return_from_call();
    case kExit:
      counters_->branches += instruction.is_guarded ? 1 : 0;
      counters_->divergent_branches += lanes != warp.paths.current().lanes ? 1 : 0;
      return warp.paths.exit(lanes);
    case kTrap:
      throw LaneFault{std::countr_zero(lanes), instruction.text == "assert"
                                                   ? "the assertion failed"
                                                   : "the kernel stopped itself"};
    default: counters_->branches += instruction.kind == kExit ? 1 : 0;
  }
  warp.paths.step();
}

void Sm::read_special(const Warp& warp, const Instruction& instruction, Mask lanes,
                      Cycles now) const {
  using enum Special;
  const Launch& launch = running_->launch;
  const Special special = instruction.special;
  const auto axis = static_cast<std::size_t>(special) % 3;
  const auto uniform = [&]() -> std::uint64_t {
    if (special <= kNctaidZ)
      return (special <= kNtidZ    ? launch.block
              : special <= kCtaidZ ? coordinates(warp.block->number, launch.grid)
                                   : launch.grid)[axis];
    if (special >= kTimer)
      return static_cast<std::uint64_t>(1e9 * static_cast<double>(now) /
                                        static_cast<double>(chip_.clock.hertz())) >>
             (special == kTimerHigh ? 32 : 0);
    if (special >= kClock) return special == kClockHigh ? now >> 32 : now;
    if (special >= kDynamicShared)
      return special == kActiveMask    ? lanes
             : special == kTotalShared ? round_up(launch.shared_bytes(), config_.shared.unit)
                                       : launch.dynamic_shared;
    return special == kWarpId  ? warp.slot
           : special == kWarps ? config_.limits.warps
           : special == kSmId  ? number_
           : special == kSms   ? config_.sms
                               : running_->number + 1;
  }();
  Lanes values;
  values.fill(static_cast<std::uint32_t>(uniform));
  if (special <= kTidZ) {
    Dimensions thread = coordinates(warp.first_thread, launch.block);
    for (std::uint32_t& value : values) {
      value = static_cast<std::uint32_t>(thread[axis]);
      for (std::size_t i = 0; ++thread[i] == launch.block[i] && i < 2; ++i) thread[i] = 0;
    }
  } else if (special == kLaneId || (special >= kMaskEq && special <= kMaskGt)) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const Mask own = lane_bit(lane), below = own - 1;
      values[lane] =
          special == kLaneId
              ? lane
              : std::array{own, below | own, below, ~below, ~(below | own)}.at(
                    static_cast<std::size_t>(special) - static_cast<std::size_t>(kMaskEq));
    }
  }
  for (const Row row : instruction.writes) {
    simd_.copy(values, warp.registers[row], lanes);
    values.fill(static_cast<std::uint32_t>(uniform >> 32));
  }
}

void Sm::branch(Warp& warp, const Instruction& instruction, Mask lanes, Cycles now) {
  const Paths::Path path = warp.paths.current();
  const bool calls = instruction.kind == Kind::kCall;
  ++counters_->branches;
  if (lanes == 0) return warp.paths.step();
  warp.hold = stamp(now + config_.branch_latency, Stall::kFetch);
  Parts& parts = parts_;
  parts.clear();
  if (instruction.sources() == 0) parts.push_back({instruction.targets[0], lanes});
  for_each_lane(instruction.sources() == 0 ? 0 : lanes, [&](int lane) {
    const std::uint64_t value = warp.registers[instruction.reads[0]][lane];
    const std::uint64_t index = calls ? value / ModuleImage::kFunctionPitch - 1 : value;
    if (index >= instruction.targets.size() || instruction.targets[index] == kNowhere)
      throw LaneFault{lane, fmt::format("{:#x} is not {}", value,
                                        calls ? "a function's address" : "in the list of targets")};
    add_lane(parts, instruction.targets[index], lane);
  });
  const bool loops = !calls && parts[0].pc <= path.pc;
  if (lanes != path.lanes) parts.push_back({path.pc + 1, path.lanes & ~lanes});
  counters_->divergent_branches += parts.size() > 1 ? 1 : 0;
  if (calls) return warp.paths.call(parts);
  warp.paths.branch(parts, instruction.rejoin);
  if (!loops || !config_.issue.has_thread_pcs) return;
  const int polls = std::exchange(warp.polls, 0);
  warp.paths.patience_used =
      path.lanes == warp.paths.alive() ? 0 : warp.paths.patience_used + polls;
  if (warp.paths.patience_used >= kPatience) warp.paths.yield();
}

void Sm::reach_barrier(Warp& warp, const Instruction& instruction, Cycles now) {
  const Mask lanes = warp.paths.current().lanes;
  const int first = std::countr_zero(lanes);
  warp.barrier = warp.registers[instruction.reads[0]][first];
  warp.barrier_threads = warp.registers[instruction.reads[1]][first];
  if (warp.barrier >= ThreadBlock::kBarriers || warp.barrier_threads % kWarpSize != 0)
    throw LaneFault{first, "a barrier's number is below 16, and its count is a multiple of 32"};
  Barrier& barrier = warp.block->barriers[warp.barrier];
  if (instruction.arrival < Arrival::kSync) {
    barrier.votes +=
        std::popcount(lanes & simd_.lanes_that_hold(warp.registers[instruction.reads[2]]));
    barrier.voters += std::popcount(lanes);
  }
  if (instruction.arrival != Arrival::kPass) return warp.paths.wait(Paths::Wait::kBarrier);
  arrive(warp, now);
  warp.paths.step();
}

void Sm::arrive(Warp& warp, Cycles now) {
  Barrier& barrier = warp.block->barriers[warp.barrier];
  ++barrier.warps;
  barrier.wanted = warp.barrier_threads / kWarpSize;
  release_if_full(*warp.block, warp.barrier, now);
}

void Sm::release_if_full(ThreadBlock& block, std::uint32_t number, Cycles now) {
  const Barrier barrier = block.barriers[number];
  if (barrier.warps < (barrier.wanted > 0 ? barrier.wanted : block.running)) return;
  block.barriers[number] = {};
  for (Warp& warp : block.warps) {
    if (!warp.has_arrived || warp.barrier != number) continue;
    Mask waiting = 0;
    for (const Paths::Path& path : warp.paths.all()) {
      if (path.wait != Paths::Wait::kBarrier) continue;
      waiting |= path.lanes;
      const Instruction& instruction = code_[path.pc];
      if (instruction.writes.empty()) continue;
      Lanes result;
      result.fill(std::array<std::uint32_t, 3>{barrier.votes, barrier.votes == barrier.voters,
                                               barrier.votes > 0}
                      .at(static_cast<std::size_t>(instruction.arrival)));
      simd_.copy(result, warp.registers[instruction.writes[0]], path.lanes);
    }
    warp.has_arrived = false;
    warp.paths.resume(waiting);
    warp.hold = stamp(now + config_.barrier_latency, Stall::kBarrier);
    prepare(warp, now);
    wake(warp);
  }
}

// Returns the lanes whose members have all come. The others wait for theirs.
Mask Sm::meet(Warp& warp, const Instruction& instruction, Mask guarded_off) const {
  const Mask own = warp.paths.current().lanes, alive = warp.paths.alive();
  if (!config_.issue.has_thread_pcs || own == alive) return own;
  const bool is_exchange = instruction.kind == Kind::kExchange;
  Mask met = 0;
  Lanes members;
  for (const Paths::Path& path : warp.paths.all()) {
    const Instruction& other = code_[path.pc];
    const bool is_alike =
        is_exchange ? other.kind == Kind::kExchange && other.exchange == instruction.exchange
                    : &other == &instruction;
    if (path.lanes != own && (path.wait != Paths::Wait::kExchange || !is_alike)) continue;
    met |= path.lanes;
    for_each_lane(path.lanes, [&](int lane) {
      members[lane] = is_exchange ? warp.registers[other.reads[4]][lane] & alive : alive;
    });
  }
  for (Mask before = 0; std::exchange(before, met) != met;)
    for_each_lane(met & ~guarded_off, [&](int lane) {
      met &= (members[lane] & ~met) == 0 ? kAllLanes : ~lane_bit(lane);
    });
  if ((met & own) == 0) {
    warp.paths.wait(Paths::Wait::kExchange);
    return 0;
  }
  warp.paths.part_from(met);
  return met;
}

void Sm::exchange(Warp& warp, const Instruction& instruction, Mask lanes, Cycles ready) {
  const Registers& registers = warp.registers;
  const Mask guarded_off = warp.paths.current().lanes & ~lanes;
  const Mask met = meet(warp, instruction, guarded_off);
  if (met == 0) return;
  const auto for_each_part = [&](auto visit) {
    for (const Paths::Path& path : warp.paths.all()) {
      if ((path.lanes & met) != 0) visit(code_[path.pc], path.lanes & ~guarded_off);
    }
  };
  Offered offered = {met & ~guarded_off, {}};
  const auto offer = [&](const Instruction& own, Mask some) {
    for_each_lane(some, [&](int lane) {
      offered.values[lane] =
          std::uint64_t{registers[own.reads[1]][lane]} << 32 | registers[own.reads[0]][lane];
    });
  };
  offer(instruction, ~offered.lanes);
  for_each_part(offer);
  for_each_part([&](const Instruction& own, Mask some) {
    for_each_lane(own.writes.empty() ? 0 : some, [&](int lane) {
      const auto [value, holds] = exchanged(own, registers, offered, lane);
      registers[own.writes[0]][lane] = value;
      if (own.writes.size() > 1) registers[own.writes[1]][lane] = holds ? 1 : 0;
    });
    stamp_results(
        warp, own,
        stamp(ready, own.exchange <= Exchange::kIndex ? Stall::kShared : Stall::kDependency));
  });
  warp.paths.resume(met);
}

}  // namespace tvp::gpu
