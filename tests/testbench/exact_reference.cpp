#include "tests/testbench/exact_reference.h"

#include <mpfr.h>

#include <bit>
#include <cmath>

#include "models/numerics/float_formats.h"

namespace tvp {

std::uint32_t exact_reference(Rounding rounding, std::uint32_t sum,
                              std::span<const std::uint16_t> operands,
                              std::span<const std::uint16_t> weights) {
  // Nothing is rounded at this precision: the mode gives only the sign of an exact zero.
  MPFR_DECL_INIT(exact, 600);
  mpfr_set_flt(exact, std::bit_cast<float>(sum), MPFR_RNDN);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    mpfr_add_d(exact, exact, double{from_bf16(operands[k])} * from_bf16(weights[k]),
               rounding == Rounding::kTowardNegative ? MPFR_RNDD : MPFR_RNDN);
  }
  const auto to = [&](mpfr_rnd_t mode) {
    return std::bit_cast<std::uint32_t>(canonical(mpfr_get_flt(exact, mode)));
  };
  switch (rounding) {
    case Rounding::kNearestEven: return to(MPFR_RNDN);
    case Rounding::kTowardZero: return to(MPFR_RNDZ);
    case Rounding::kTowardNegative: return to(MPFR_RNDD);
    case Rounding::kTowardPositive: return to(MPFR_RNDU);
    case Rounding::kToOdd: return to(MPFR_RNDZ) % 2 != 0 ? to(MPFR_RNDZ) : to(MPFR_RNDA);
    default: {
      const double middle =
          (double{mpfr_get_flt(exact, MPFR_RNDD)} + mpfr_get_flt(exact, MPFR_RNDU)) / 2;
      return to(std::isfinite(middle) && mpfr_cmp_d(exact, middle) == 0 ? MPFR_RNDA : MPFR_RNDN);
    }
  }
}

}  // namespace tvp
