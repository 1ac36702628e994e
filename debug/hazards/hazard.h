#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tvp::debug {

// Two uses of a byte that nothing puts in order, or a read of a byte that was never written.
struct Hazard {
  enum class Kind : std::uint8_t {
    kReadAfterWrite,
    kWriteAfterRead,
    kWriteAfterWrite,
    kNeverWritten
  };
  struct Party {
    std::string unit;
    std::uint64_t pc = 0;
  };

  Kind kind;
  std::uint64_t address;  // as the party's core knows it
  Party party;
  std::optional<Party> other;  // which came first in this run
  std::string message;
};

}  // namespace tvp::debug
