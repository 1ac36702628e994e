#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "support/arithmetic.h"

namespace tvp::gpu {

// A time that is not known yet, since it depends on the DRAM or the driver.
class Pending {
 public:
  explicit Pending(int parts = 1) : missing_(parts) {}

  bool is_known() const { return missing_ == 0; }
  Cycles at() const { return at_; }
  void then(std::function<void(Cycles)> follower) { followers_.push_back(std::move(follower)); }

  void arrive(Cycles cycle) {
    at_ = std::max(at_, cycle);
    if (--missing_ > 0) return;
    for (const auto& follower : std::exchange(followers_, {})) follower(at_);
  }

 private:
  int missing_;
  Cycles at_ = 0;
  std::vector<std::function<void(Cycles)>> followers_;
};

// When data is there: at `at`, and not before `delay` after what is still `open`.
struct Due {
  Cycles at = 0;
  std::shared_ptr<Pending> open = nullptr;
  Cycles delay = 0;

  void settle() {
    if (open && open->is_known()) *this = {std::max(at, open->at() + delay)};
  }

  Due after(Cycles more) const { return {at + more, open, delay + more}; }

  void include(Due other) {
    settle();
    other.settle();
    at = std::max(at, other.at);
    if (!other.open) return;
    if (!open || open == other.open) {
      delay = std::max(open ? delay : 0, other.delay);
      open = std::move(other.open);
      return;
    }
    const auto both = std::make_shared<Pending>(2);
    for (const Due* one : {this, &other})
      one->open->then([both, wait = one->delay](Cycles cycle) { both->arrive(cycle + wait); });
    *this = {at, both};
  }

  // For one that is still open.
  template <class Action>
  void then(Action action) const {
    open->then([action, least = at, wait = delay](Cycles cycle) {
      action(std::max(least, cycle + wait));
    });
  }
};

}  // namespace tvp::gpu
