#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "models/numerics/small_floats.h"

namespace tvp {

struct DotProduct {
  std::vector<float> a, b;
  float c;
  std::optional<std::uint32_t> d;
};

// docs/gpu-numerics.md has the format. Throws InputError.
std::vector<DotProduct> read_dot_products(const std::filesystem::path& file, FloatFormat factors,
                                          FloatFormat sums);

}  // namespace tvp
