#pragma once

#include <optional>
#include <string>

#include "models/tpu/scalar/hart.h"

// A hart's registers, as GDB numbers them for RISC-V.
namespace tvp::debug {

inline constexpr std::uint64_t kPcNumber = 32;

std::string target_description();
// Its bytes, or nothing if there is no such register.
std::optional<std::string> read_register(const Hart& hart, std::uint64_t number);
bool write_register(Hart& hart, std::uint64_t number, std::string_view bytes);

}  // namespace tvp::debug
