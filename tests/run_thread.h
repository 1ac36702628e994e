#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <systemc>

namespace tvp {

// Runs `body` as a SystemC thread. sc_start() returns quietly on a deadlock, so this checks its
// end.
inline void run_thread(const std::function<void()>& body) {
  bool has_ended = false;
  sc_core::sc_spawn([&] {
    body();
    has_ended = true;
  });
  sc_core::sc_start();
  EXPECT_TRUE(has_ended) << "the test's thread is stuck";
}

}  // namespace tvp
