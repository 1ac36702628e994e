#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tvp {

enum class Unit : std::uint8_t {
  kNone,
  kBytes,
  kHertz,
  kBytesPerSecond,
  kSeconds,
  kJoules,
  kWatts
};

// "16MiB" or "1.05 GHz", in bytes, hertz and so on. Throws InputError.
double parse_quantity(std::string_view text, Unit unit);
// The shortest text that reads back as the same value.
std::string format_quantity(double value, Unit unit);

}  // namespace tvp
