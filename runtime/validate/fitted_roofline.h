#pragma once

#include <span>

#include "runtime/validate/measurement.h"

namespace tvp {

// The baseline for every error: a launch, and then the slower of the MXUs and the HBM, each at a
// share of its peak rate.
struct Roofline {
  double mxu_share = 1, hbm_share = 1, launch_seconds = 0;

  double seconds(const PeakTimes& peaks) const {
    return launch_seconds + std::max(peaks.compute / mxu_share, peaks.memory / hbm_share);
  }
};

struct RooflineRow {
  PeakTimes peaks;
  double measured_seconds;
};

// The one with the least mean error on these rows. Without rows, it is at the peak rates.
Roofline fit_roofline(std::span<const RooflineRow> rows);

}  // namespace tvp
