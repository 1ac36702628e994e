#include "models/tpu/command/sync_flags.h"

#include <utility>

#include "models/tpu/command/engine.h"

namespace tvp {

SyncFlags::SyncFlags(const sc_core::sc_module_name& name, const ChipContext& chip)
    : sc_module(name),
      chip_(chip),
      registers_("registers",
                 {{.where = isa::kFlagValue,
                   .read = [this](std::uint64_t flag) { return value(flag); },
                   .is_volatile = true},
                  {.where = isa::kFlagAdd,
                   .write =
                       [this](std::uint64_t flag, std::uint64_t amount, sc_core::sc_time& delay) {
                         synchronise(delay);
                         add(flag, static_cast<std::uint32_t>(amount), 1);
                         return true;
                       }},
                  {.where = isa::kFlagWait,
                   .write =
                       [this](std::uint64_t flag, std::uint64_t goal, sc_core::sc_time& delay) {
                         if (!std::in_range<std::uint32_t>(goal)) return false;
                         synchronise(delay);
                         stall_core({static_cast<std::uint8_t>(flag), 1, 0,
                                     static_cast<std::uint32_t>(goal)});
                         return true;
                       }}}),
      core_alarm_(chip.clock, [this](Cycles) { changed_.notify(); }) {}

void SyncFlags::stall_core(const isa::Wait& wait) {
  core_wait_ = wait;
  while (!is_met(wait, core_alarm_)) sc_core::wait(changed_);
  core_wait_ = {};
}

void SyncFlags::check(const isa::Header& header) const {
  for (const isa::Wait& wait : header.waits) {
    check_zero(wait.reserved, "a wait's reserved field");
    check_command(fits(wait.flag, wait.span, isa::kFlagCount), "a wait names flag {} of {}",
                  wait.flag + wait.span - 1, isa::kFlagCount);
  }
  const isa::Signal& signal = header.signal;
  check_command(signal.flag < isa::kFlagCount, "the signal names flag {} of {}", signal.flag,
                isa::kFlagCount);
  check_zero(signal.reserved, "the signal's reserved field");
  check_command(signal.core >= isa::kOwnCore || signal.core < cores_.size(),
                "the signal names core {} of {}", signal.core, cores_.size());
}

std::uint32_t SyncFlags::value(std::size_t flag) const {
  std::uint32_t sum = settled_[flag];
  const Cycles now = chip_.clock.now();
  for (const Addition& addition : recent_) {
    if (addition.flag == flag && addition.visible_at <= now) sum += addition.amount;
  }
  return sum;
}

std::optional<std::size_t> SyncFlags::first_unmet(const isa::Wait& wait) const {
  for (std::size_t flag = wait.flag; flag < std::size_t{wait.flag} + wait.span; ++flag) {
    if (value(flag) < wait.threshold) return flag;
  }
  return std::nullopt;
}

bool SyncFlags::is_met(const isa::Wait& wait, Alarm& alarm) {
  const std::optional<std::size_t> flag = first_unmet(wait);
  if (!flag) return true;
  std::erase_if(watchers_, [&](const Watcher& watcher) { return watcher.alarm == &alarm; });
  watchers_.push_back({*flag, &alarm});
  for (const Addition& addition : recent_) {
    if (addition.flag == *flag && addition.visible_at > chip_.clock.now()) {
      alarm.at(addition.visible_at);
    }
  }
  return false;
}

void SyncFlags::add(std::size_t flag, std::uint32_t amount, Cycles latency) {
  const Cycles now = chip_.clock.now();
  std::erase_if(recent_, [&](const Addition& addition) {
    if (addition.visible_at <= now) settled_[addition.flag] += addition.amount;
    return addition.visible_at <= now;
  });
  recent_.push_back({now + latency, flag, amount});
  for (const Watcher& watcher : watchers_) {
    if (watcher.flag == flag) watcher.alarm->at(now + latency);
  }
}

void SyncFlags::signal(const isa::Signal& signal) {
  if (signal.amount == 0) return;
  if (signal.core == isa::kOwnCore) return add(signal.flag, signal.amount, 1);
  for (std::size_t core = 0; core < cores_.size(); ++core) {
    if (signal.core != isa::kEveryCore && signal.core != core) continue;
    const Cycles latency = cores_[core] == this ? 1 : chip_.config.sync_latency;
    cores_[core]->add(signal.flag, signal.amount, latency);
  }
}

void SyncFlags::signal_from_afar(std::size_t flag, std::uint32_t amount) { add(flag, amount, 1); }

std::optional<std::string> SyncFlags::describe_unmet(const isa::Wait& wait) const {
  const std::optional<std::size_t> flag = first_unmet(wait);
  if (!flag) return std::nullopt;
  return fmt::format("flag {} to reach {} (it is {})", *flag, wait.threshold, value(*flag));
}

}  // namespace tvp
