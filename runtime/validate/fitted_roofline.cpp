#include "runtime/validate/fitted_roofline.h"

#include <cmath>

namespace tvp {

Roofline fit_roofline(std::span<const RooflineRow> rows) {
  constexpr int kShares = 50, kLaunches = 20;
  constexpr double kLongestLaunch = 5e-6;
  const auto error_of = [&](const Roofline& roofline) {
    double sum = 0;
    for (const RooflineRow& row : rows)
      sum += std::abs(roofline.seconds(row.peaks) / row.measured_seconds - 1);
    return sum;
  };
  Roofline best;
  double least = error_of(best);
  for (int mxu = kShares; mxu > 0; --mxu) {
    for (int hbm = kShares; hbm > 0; --hbm) {
      for (int launch = 0; launch <= kLaunches; ++launch) {
        const Roofline tried = {1.0 * mxu / kShares, 1.0 * hbm / kShares,
                                kLongestLaunch * launch / kLaunches};
        if (const double error = error_of(tried); error < least) {
          least = error;
          best = tried;
        }
      }
    }
  }
  return best;
}

}  // namespace tvp
