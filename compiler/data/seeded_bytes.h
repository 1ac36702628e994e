#pragma once

#include "compiler/data/tensor.h"
#include "support/generated_bytes.h"

namespace tvp {

// A matrix that is made when it is touched, of numbers from `centre` - `spread` up to `centre` +
// `spread`.
struct SeededBytes {
  ElementType stored = ElementType::kF32;
  std::int64_t rows = 0, width = 0;
  std::uint64_t seed = 0;
  float centre = 0, spread = 0;

  GeneratedBytes generator() const;
};

}  // namespace tvp
