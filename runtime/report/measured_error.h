#pragma once

#include "runtime/report/report.h"

namespace tvp {

// How far from real chips the model has been on work of a run's kind. docs/validation.md has the
// method, and tests hold these figures to the measurements.
struct MeasuredError {
  std::string_view work;
  std::string_view presets;  // that were measured, with spaces between them
  int mean_percent;
};

// That of the run's own preset if there is one, and otherwise of another. Nothing if no such work
// has been measured, or if the compiler's profile imitates no real one.
std::optional<MeasuredError> measured_error_of(const Report& report);

// As in "4% on average for products on a real tpu-v6e, and not measured on this platform".
std::string describe(const MeasuredError& error, const Report& report);

}  // namespace tvp
