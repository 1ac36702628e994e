#pragma once

#include <cstdint>
#include <span>

#include "models/numerics/cell_rules.h"

namespace tvp {

// One rounding of sum + operands . weights, worked out by MPFR.
std::uint32_t exact_reference(Rounding rounding, std::uint32_t sum,
                              std::span<const std::uint16_t> operands,
                              std::span<const std::uint16_t> weights);

}  // namespace tvp
