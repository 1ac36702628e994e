#include "models/gpu/sm/sm.h"

#include <fmt/ranges.h>

namespace tvp::gpu {
namespace {

// The lines that the instruction prefetcher has ahead of a warp.
constexpr std::uint32_t kPrefetchedLines = 16;

Stamp issue_time(const Warp& warp) {
  return std::max(warp.ready, stamp(warp.pipe->opens, Stall::kPipe));
}

}  // namespace

Sm::Sm(ChipContext& chip, std::uint32_t number, std::uint64_t register_bytes)
    : chip_(chip),
      config_(chip.config),
      number_(number),
      schedulers_(config_.issue.schedulers),
      memory_(chip, number),
      registers_(register_bytes, {config_.ecc, base_of(Array::kRegisters, number), &chip.ecc_log}),
      warps_(config_.limits.warps) {
  for (Scheduler& scheduler : schedulers_) {
    for (std::size_t i = 0; i < kPipes; ++i) {
      const auto pipe = static_cast<Pipe>(i);
      scheduler.pipes[i] =
          pipe == Pipe::kLoadStore ? &memory_.pipe()
          : pipe == Pipe::kGlobal
              ? &memory_.global_pipe()
              : &(is_shared(pipe, config_) ? schedulers_[0] : scheduler).own_pipes[i];
    }
  }
}

void Sm::begin_job() {
  memory_.invalidate_tlb();
  first_scheduler_ = 0;
}

void Sm::begin_launch(RunningLaunch& running, Cycles now) {
  running_ = &running;
  counters_ = &running.counters;
  code_ = running.kernel.code.data();
  memory_.begin_launch(running);
  blocks_.assign(running.launch.occupancy.blocks, {});
  // A cache that can hold the whole kernel needs no more entries than it has lines.
  const std::uint64_t lines = 2 * std::uint64_t{running.kernel.code.back().code_line} + 8;
  code_tags_ = Tags(std::min(config_.instruction_l1 / kLineBytes, lines));
  code_arrivals_.assign(code_tags_.size(), 0);
  for (Scheduler& scheduler : schedulers_) {
    scheduler.code = Tags(std::min(config_.instruction_l0 / kLineBytes, lines));
    scheduler.since = now;
    scheduler.reason = Stall::kIdle;
    scheduler.next = kUnknownCycle;
  }
}

void Sm::end_launch(Cycles now) {
  for (const Scheduler& scheduler : schedulers_)
    counters_->stalls[scheduler.reason] += now - std::min(now, scheduler.since);
}

bool Sm::take_block(Cycles now) {
  if (running_blocks_ == blocks_.size() || running_->blocks_left == 0) return false;
  start_block(volume(running_->launch.grid) - running_->blocks_left--, now);
  return true;
}

void Sm::start_block(std::uint64_t number, Cycles now) {
  const Launch& launch = running_->launch;
  const auto place = static_cast<std::size_t>(
      std::ranges::find(blocks_, 0U, &ThreadBlock::running) - blocks_.begin());
  const std::size_t count = launch.block_warps(), rows = running_->kernel.rows;
  ThreadBlock& block = blocks_[place] = {
      number, std::span(warps_).subspan(place * count, count), static_cast<std::uint32_t>(count),
      memory_.shared().data() + place * launch.occupancy.block_shared, now};
  ++running_blocks_;
  for (std::uint32_t i = 0; i < count; ++i) {
    Warp& warp = block.warps[i];
    warp.block = &block;
    warp.slot = static_cast<std::uint32_t>(place * count + i);
    warp.scheduler = warp.slot % schedulers_.size();
    warp.first_thread = i * kWarpSize;
    warp.registers = {{reinterpret_cast<Lanes*>(registers_.data()) + warp.slot * rows,
                       running_->constants.data()}};
    warp.registers[kStackRow] = {};
    warp.written.assign(rows, 0);
    warp.paths.start(
        static_cast<Mask>(
            bit(std::min<std::uint64_t>(kWarpSize, volume(launch.block) - warp.first_thread)) - 1),
        config_.issue.has_thread_pcs);
    warp.hold = stamp(now, Stall::kFetch);
    warp.code_line = kNowhere / 2;
    warp.polls = 0;
    warp.copy_groups.assign(1, {});
    warp.loops = {};
    schedulers_[warp.scheduler].warps.push_back(&warp);
    prepare(warp, now);
    wake(warp);
  }
}

Cycles Sm::next_cycle() const {
  Cycles next = kUnknownCycle;
  for (const Scheduler& scheduler : schedulers_) next = std::min(next, scheduler.next);
  return next;
}

void Sm::run(Cycles begin, Cycles end) {
  memory_.heed_dram_queue();
  const std::uint64_t issued_before = issue_cycles_;
  for (Cycles now = std::max(begin, next_cycle()); now < end; now = std::max(now, next_cycle())) {
    // Who goes first takes turns, or the last would starve at a unit that they share.
    const auto later = schedulers_.begin() + first_scheduler_;
    for (const std::span<Scheduler> part :
         {std::span(later, schedulers_.end()), std::span(schedulers_.begin(), later)}) {
      for (Scheduler& scheduler : part) {
        if (scheduler.next <= now) step(scheduler, now);
      }
    }
    if (++first_scheduler_ == std::ssize(schedulers_)) first_scheduler_ = 0;
    while (take_block(now + 1)) continue;
  }
  if (issue_cycles_ == issued_before) return;
  for (GpuObserver* observer : chip_.observers)
    observer->on_issue(number_, begin, ceil_div(issue_cycles_ - issued_before, schedulers_.size()));
}

// Greedy takes the last warp again and then the oldest. Round robin goes on from the last.
Warp* Sm::pick(Scheduler& scheduler, Cycles now, Stamp& soonest) const {
  const std::size_t count = scheduler.warps.size();
  const auto can_issue = [&](std::size_t i) {
    soonest = std::min(soonest, issue_time(*scheduler.warps[i]));
    return cycle_of(soonest) <= now;
  };
  const bool is_greedy = config_.issue.policy == WarpChoice::kGreedy;
  if (is_greedy && scheduler.last < count && can_issue(scheduler.last))
    return scheduler.warps[scheduler.last];
  for (std::size_t i = is_greedy ? 0 : scheduler.last + 1, left = count; left > 0; ++i, --left) {
    i = i >= count ? 0 : i;
    if (can_issue(i)) return scheduler.warps[scheduler.last = i];
  }
  return nullptr;
}

void Sm::step(Scheduler& scheduler, Cycles now) {
  counters_->stalls[scheduler.reason] += now - std::exchange(scheduler.since, now);
  const std::uint64_t dispatch = config_.issue.dispatch;
  std::uint64_t slots = 0;
  while (slots == 0) {
    Stamp soonest = stamp(kUnknownCycle, Stall::kIdle);
    Warp* warp = pick(scheduler, now, soonest);
    if (warp == nullptr) {
      scheduler.next = cycle_of(soonest);
      scheduler.reason = reason_of(soonest);
      return;
    }
    do slots += issue(*warp, scheduler, now);
    while (warp->next != nullptr && (slots < dispatch || warp->next->timing.slots == 0) &&
           cycle_of(issue_time(*warp)) <= now);
  }
  const Cycles cycles =
      (slots <= dispatch ? 1 : ceil_div(slots, dispatch)) * config_.issue.interval;
  scheduler.next = scheduler.free = now + cycles;
  scheduler.reason = Stall::kIssuing;
  issue_cycles_ += cycles;
  counters_->machine_instructions += slots;
}

// Returns the cycle of the result.
inline Cycles Sm::book(const Timing& timing, Scheduler& scheduler, Cycles now) {
  if (timing.pipe >= Pipe::kLoadStore) return now + timing.latency;
  scheduler.pipes[static_cast<std::size_t>(timing.pipe)]->book(now, timing.ticks);
  counters_->pipe_ticks[timing.pipe] += timing.ticks;
  if (timing.pipe == Pipe::kFp64 && config_.issue.fp64_blocks) {
    for (Scheduler& other : schedulers_) {
      if (&other == &scheduler) continue;
      other.free = std::max(other.free, now) + config_.issue.interval;
      other.next = std::max(other.next, other.free);
    }
  }
  if (timing.special_ticks == 0) return now + timing.latency;
  counters_->pipe_ticks[Pipe::kSpecial] += timing.special_ticks;
  return scheduler.pipes[static_cast<std::size_t>(Pipe::kSpecial)]->book(now,
                                                                         timing.special_ticks) +
         timing.latency;
}

unsigned Sm::issue(Warp& warp, Scheduler& scheduler, Cycles now) {
  const Instruction& instruction = *warp.next;
  Mask lanes = warp.paths.current().lanes;
  const std::uint64_t active = lanes == kAllLanes ? kWarpSize : std::popcount(lanes);
  if (running_->watchdog.is_watching()) running_->watchdog.observe(warp);
  if (registers_.has_faults()) check_registers(warp, instruction, lanes, now);
  if (instruction.is_guarded) {
    const Mask holding = simd_.lanes_that_hold(warp.registers[instruction.reads.back()]);
    lanes &= instruction.is_guard_negated ? ~holding : holding;
  }
  instructions_ += instruction.statements;
  counters_->warp_instructions += instruction.statements;
  counters_->thread_instructions += instruction.statements * active;
  const Cycles ready = book(instruction.timing, scheduler, now);
  if (instruction.kind == Kind::kLanes) {
    if (lanes != 0) instruction.function(instruction, instruction.sources(), warp.registers, lanes);
    counters_->lane_operations += instruction.timing.slots * active;
    counters_->lane_macs += instruction.macs * active;
    stamp_results(warp, instruction, stamp(ready, Stall::kDependency));
    warp.paths.step();
  } else {
    try {
      execute(warp, instruction, lanes, ready, now);
    } catch (const LaneFault& fault) {
      throw Fault{Fault::Kind::kTrap,
                  fmt::format("{}: {}: {}", running_->kernel.place_of(instruction),
                              thread_name(warp, fault.lane), fault.message)};
    }
  }
  prepare(warp, now);
  return instruction.timing.slots;
}

void Sm::prepare(Warp& warp, Cycles now) {
  if (warp.paths.is_finished()) return retire(warp, now);
  if (warp.paths.current().wait != Paths::Wait::kNone) {
    warp.next = nullptr;
    warp.ready = stamp(kUnknownCycle, Stall::kBarrier);
    const bool is_whole = !config_.issue.has_thread_pcs ||
                          std::ranges::all_of(warp.paths.all(), [](const Paths::Path& path) {
                            return path.wait == Paths::Wait::kBarrier;
                          });
    if (is_whole && !std::exchange(warp.has_arrived, true)) arrive(warp, now);
    return;
  }
  const Instruction& next = code_[warp.paths.current().pc];
  warp.next = &next;
  warp.pipe = schedulers_[warp.scheduler].pipes[static_cast<std::size_t>(next.timing.pipe)];
  warp.hold = std::max(warp.hold, stamp(now + next.timing.stall, Stall::kDependency));
  if (next.code_line != warp.code_line) fetch(warp, next.code_line, now);
  refresh(warp);
}

// Straight-line code is prefetched, so only a jump waits for a line that is missing.
void Sm::fetch(Warp& warp, std::uint32_t line, Cycles now) {
  const bool is_prefetched = line - std::exchange(warp.code_line, line) <= kPrefetchedLines;
  const bool has_l0 = config_.instruction_l0 > 0;
  const bool is_near = has_l0 && schedulers_[warp.scheduler].code.touch(line).is_hit;
  if (is_near && is_prefetched) {
    ++counters_->instruction.hits;
    return;
  }
  const auto [entry, is_hit] = code_tags_.touch(line);
  ++(is_hit ? counters_->instruction.hits : counters_->instruction.misses);
  if (!is_hit) code_arrivals_[entry] = is_prefetched ? now : now + config_.l2.latency;
  const Cycles refill = has_l0 && !is_near && !is_prefetched ? config_.constant.latency : 0;
  warp.hold =
      std::max(warp.hold, stamp(std::max(code_arrivals_[entry], now + refill), Stall::kFetch));
}

void Sm::refresh(Warp& warp) {
  Stamp ready = warp.hold;
  for (const Row row : warp.next->reads)
    ready = std::max(ready, warp.written[is_constant(row) ? kSinkRow : row]);
  for (const Row row : warp.next->writes) ready = std::max(ready, warp.written[row]);
  warp.ready = ready;
}

void Sm::wake(Warp& warp) {
  if (warp.next == nullptr) return;
  refresh(warp);
  Scheduler& scheduler = schedulers_[warp.scheduler];
  const Cycles cycle = std::max(cycle_of(warp.ready), scheduler.free);
  if (cycle >= scheduler.next) return;
  scheduler.next = cycle;
  chip_.wake(cycle);
}

void Sm::retire(Warp& warp, Cycles now) {
  ThreadBlock& block = *warp.block;
  warp.next = nullptr;
  ++warp.life;
  std::erase(schedulers_[warp.scheduler].warps, &warp);
  counters_->warp_cycles += now + 1 - block.begin;
  running_->last_work = std::max(running_->last_work, now + 1);
  running_->watchdog.note_progress();
  if (--block.running > 0) {
    for (std::uint32_t number = 0; number < ThreadBlock::kBarriers; ++number)
      release_if_full(block, number, now);
    return;
  }
  --running_blocks_;
  ++running_->blocks_done;
  for (GpuObserver* observer : chip_.observers)
    observer->on_block(number_, static_cast<std::uint32_t>(&block - blocks_.data()),
                       running_->number, block.begin, now + 1);
}

void Sm::stamp_results(Warp& warp, const Instruction& instruction, Stamp time) {
  for (const Row row : instruction.writes) warp.written[row] = time;
  warp.written[kSinkRow] = 0;
}

void Sm::deliver(Warp& warp, const Instruction& instruction, const Due& due, Stall reason) {
  stamp_results(warp, instruction, stamp(due.open ? kUnknownCycle : due.at, reason));
  if (!due.open || instruction.writes.empty()) return;
  due.then([this, &warp, &instruction, life = warp.life](Cycles cycle) {
    if (warp.life != life) return;
    stamp_results(warp, instruction, stamp(cycle, Stall::kMemory));
    wake(warp);
  });
}

void Sm::hold(Warp& warp, Due due, Stall reason) {
  due.settle();
  warp.hold = std::max(warp.hold, stamp(due.open ? kUnknownCycle : due.at, reason));
  if (!due.open) return;
  due.then([this, &warp, reason](Cycles cycle) {
    warp.hold = stamp(cycle, reason);
    wake(warp);
  });
}

void Sm::check_registers(const Warp& warp, const Instruction& instruction, Mask lanes, Cycles now) {
  for (const Row row : instruction.reads) {
    if (!is_constant(row)) registers_.before_read(&warp.registers[row], sizeof(Lanes), now);
  }
  if (instruction.is_guarded)
    lanes &= simd_.lanes_that_hold(warp.registers[instruction.reads.back()]) ^
             (instruction.is_guard_negated ? kAllLanes : 0);
  for (const Row row : instruction.writes) {
    if (lanes == kAllLanes) registers_.before_write(&warp.registers[row], sizeof(Lanes), now);
    for_each_lane(lanes == kAllLanes ? 0 : lanes,
                  [&](int lane) { registers_.before_write(&warp.registers[row][lane], 4, now); });
  }
}

std::string Sm::thread_name(const Warp& warp, int lane) const {
  return fmt::format("thread ({}) of block ({})",
                     fmt::join(coordinates(warp.first_thread + lane, running_->launch.block), ", "),
                     fmt::join(coordinates(warp.block->number, running_->launch.grid), ", "));
}

bool Sm::take_verdict() {
  bool are_stuck = true;
  for (const Scheduler& scheduler : schedulers_) {
    for (Warp* warp : scheduler.warps) {
      are_stuck = are_stuck && running_->watchdog.is_stuck(*warp);
      warp->loops = {};
    }
  }
  return are_stuck;
}

std::string Sm::describe_stuck(bool spins) const {
  for (const Warp& warp : warps_) {
    if (warp.paths.is_finished() || (warp.next != nullptr) != spins) continue;
    const Paths::Path path = warp.paths.current(), other = warp.paths.waiting_at_join();
    std::string text = fmt::format(
        "{}: {} {}", running_->kernel.place_of(code_[path.pc]),
        thread_name(warp, std::countr_zero(path.lanes)),
        spins ? "loops on memory that nothing changes" : "waits for threads that never come");
    if (other.lanes != 0 && !config_.issue.has_thread_pcs)
      text += fmt::format("; {} waits for it at line {}, since a warp has one pc on this GPU",
                          thread_name(warp, std::countr_zero(other.lanes)), code_[other.pc].line);
    return text;
  }
  return "";
}

Sram& Sm::sram(Array array) {
  return array == Array::kRegisters ? registers_
         : array == Array::kShared  ? memory_.shared()
                                    : memory_.l1();
}

Cycles Sm::busy_cycles(Pipe pipe) const {
  Ticks ticks = 0;
  for (const Scheduler& scheduler : schedulers_)
    ticks += scheduler.pipes[static_cast<std::size_t>(pipe)]->busy;
  return ticks / schedulers_.size() / kTicksPerCycle;
}

}  // namespace tvp::gpu
