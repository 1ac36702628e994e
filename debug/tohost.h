#pragma once

#include <optional>

#include "debug/console.h"
#include "debug/inspect/memory_access.h"

namespace tvp::debug {

// The interface of Spike and the RISC-V project's tests: the program stores a request in the word
// `tohost`, and finds the answer in `fromhost`.
class ToHost : public Observer {
 public:
  ToHost(Console& console, std::uint64_t tohost, std::optional<std::uint64_t> fromhost)
      : console_(console), tohost_(tohost), fromhost_(fromhost) {}

  void attach(ScalarCore& core) const { core.watch_stores(tohost_); }

 private:
  void after_access(ScalarCore& core, const MemoryAccess& access) override;
  void serve(ScalarCore& core, std::uint64_t request);

  Console& console_;
  std::uint64_t tohost_;
  std::optional<std::uint64_t> fromhost_;
};

}  // namespace tvp::debug
