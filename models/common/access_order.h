#pragma once

#include <cstdint>
#include <list>
#include <systemc>

namespace tvp {

// Lets threads make accesses that overlap in time, with the result of making them one by one.
// Accesses begin in the order in which they queued. One waits for an earlier one to end only if the
// two share a byte, and either is exclusive.
class AccessOrder {
 public:
  struct Access {
    std::uint64_t address;
    std::uint64_t bytes;
    bool is_exclusive;
  };
  // Follows all earlier accesses, and precedes all later ones.
  static constexpr Access kBarrier = {0, ~std::uint64_t{0}, true};

  // A place in the queue. The access ends when this is destroyed.
  class Turn {
   public:
    Turn(AccessOrder& order, const Access& access);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // Returns once the access may begin.
    void wait();

   private:
    bool must_follow(const Turn& earlier) const;

    AccessOrder& order_;
    Access access_;
    std::list<const Turn*>::iterator place_;
    bool has_begun_ = false;
  };

 private:
  std::list<const Turn*> queue_;
  sc_core::sc_event changed_;
};

}  // namespace tvp
