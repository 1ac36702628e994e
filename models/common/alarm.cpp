#include "models/common/alarm.h"
#include <algorithm>
#include <utility>

namespace tvp {

Calendar& Clock::calendar() const {
  if (!calendar_) calendar_ = std::make_shared<Calendar>(*this);
  return *calendar_;
}

Alarm::Alarm(const Clock& clock, std::function<void(Cycles)> action)
    : calendar_(clock.calendar()), action_(std::move(action)) {}

void Alarm::at(Cycles cycle) {
  if (cycle != latest_[0] && cycle != latest_[1]) calendar_.book(*this, cycle);
}

Calendar::Calendar(const Clock& clock) : clock_(clock) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&event_);
  sc_core::sc_spawn([this] { run(); }, sc_core::sc_gen_unique_name("calendar"), &options);
}

void Calendar::book(Alarm& alarm, Cycles cycle) {
  cycle = std::max(cycle, ringing_ == kNever ? clock_.now() : ringing_);
  alarm.latest_ = {cycle, alarm.latest_[0] == kNever ? alarm.latest_[1] : alarm.latest_[0]};
  if (cycle == ringing_) return at_once_.push_back(&alarm);
  auto day = days_.lower_bound(cycle);
  if (day == days_.end() || day->first != cycle) {
    if (spare_days_.empty()) {
      day = days_.try_emplace(day, cycle);
    } else {
      spare_days_.back().key() = cycle;
      day = days_.insert(day, std::move(spare_days_.back()));
      spare_days_.pop_back();
    }
    if (ringing_ == kNever && day == days_.begin()) event_.notify(clock_.until(cycle));
  }
  day->second.push_back(&alarm);
}

// What an alarm sets off in its own cycle runs straight after it, while its chip is in the cache.
void Calendar::run() {
  Days::node_type day = days_.extract(days_.begin());
  ringing_ = day.key();
  ++runs_;
  const std::vector<Alarm*>& alarms = day.mapped();
  for (std::size_t i = 0; i < alarms.size(); ++i) {
    if (i + 2 < alarms.size()) __builtin_prefetch(alarms[i + 2]);
    // One ring serves all its bookings. Each might book again, and they would multiply.
    if (std::exchange(alarms[i]->last_run_, runs_) == runs_) continue;
    at_once_.assign(1, alarms[i]);
    for (std::size_t next = 0; next < at_once_.size(); ++next) {
      Alarm& alarm = *at_once_[next];
      std::ranges::replace(alarm.latest_, ringing_, kNever);
      alarm.action_(ringing_);
    }
  }
  ringing_ = kNever;
  day.mapped().clear();
  spare_days_.push_back(std::move(day));
  if (!days_.empty()) event_.notify(clock_.until(days_.begin()->first));
}

}  // namespace tvp
