#include "models/common/alarm.h"

#include <utility>

namespace tvp {

Alarm::Alarm(const Clock& clock, std::function<void(Cycles)> action)
    : clock_(clock), action_(std::move(action)) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&event_);
  sc_core::sc_spawn([this] { ring(); }, sc_core::sc_gen_unique_name("alarm"), &options);
}

void Alarm::at(Cycles cycle) {
  if (!due_.empty() && due_.top() == cycle) return;
  due_.push(cycle);
  if (due_.top() == cycle) event_.notify(clock_.until(cycle));
}

void Alarm::ring() {
  const Cycles now = clock_.now();
  while (!due_.empty() && due_.top() <= now) due_.pop();
  action_(now);
  if (!due_.empty()) event_.notify(clock_.until(due_.top()));
}

}  // namespace tvp
