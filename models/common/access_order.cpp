#include "models/common/access_order.h"

#include <algorithm>

namespace tvp {

AccessOrder::Turn::Turn(AccessOrder& order, const Access& access)
    : order_(order), access_(access), place_(order.queue_.insert(order.queue_.end(), this)) {}

AccessOrder::Turn::~Turn() {
  if (order_.queue_.erase(place_) != order_.queue_.end())
    order_.changed_.notify(sc_core::SC_ZERO_TIME);
}

bool AccessOrder::Turn::must_follow(const Turn& earlier) const {
  const Access& other = earlier.access_;
  // Differences, since an address plus a length may overflow.
  const bool shares_a_byte = access_.address - other.address < other.bytes ||
                             other.address - access_.address < access_.bytes;
  return !earlier.has_begun_ || (shares_a_byte && (access_.is_exclusive || other.is_exclusive));
}

void AccessOrder::Turn::wait() {
  while (std::any_of(order_.queue_.begin(), place_,
                     [this](const Turn* earlier) { return must_follow(*earlier); }))
    sc_core::wait(order_.changed_);
  has_begun_ = true;
  if (order_.queue_.back() != this) order_.changed_.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace tvp
