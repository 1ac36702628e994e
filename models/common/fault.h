#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tvp {

// Why the simulated system stopped early.
struct Fault {
  enum class Kind : std::uint8_t {
    kBadCommand,
    kBadInput,
    kMismatch,
    kTrap,
    kDeadlock,
    kCycleLimit
  };

  Kind kind;
  std::string message;
  std::optional<std::uint32_t> layer = std::nullopt;
};

}  // namespace tvp
