#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace tvp {

// A form of a program breaks one of its rules. That is a fault of the compiler, and not of its
// input.
struct VerifyError : std::logic_error {
  using logic_error::logic_error;
};

template <class... Args>
void verify_that(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) throw VerifyError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tvp
