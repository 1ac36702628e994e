#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/numerics/element_type.h"
#include "support/bytes.h"

namespace tvp {

using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t kMaxTensorRank = 32;
inline constexpr std::int64_t kMaxTensorElements = std::int64_t{1} << 56;

// Throws InputError for a negative size, or past the limits above.
std::int64_t element_count(const Shape& shape);
std::string to_string(const Shape& shape);

// An array on the host, in row-major order.
struct Tensor {
  ElementType type = ElementType::kF32;
  Shape shape;
  SharedBytes bytes;

  Tensor converted(ElementType to) const;
  std::vector<std::int64_t> integers() const;
  std::vector<double> reals() const;
};

Tensor make_tensor(std::vector<std::int64_t> values, Shape shape);
Tensor make_tensor(std::vector<double> values, Shape shape);

}  // namespace tvp
