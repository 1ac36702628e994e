#pragma once

#include "compiler/data/tensor.h"
#include "support/generated_bytes.h"

namespace tvp {

// A matrix that is made on touch, of numbers from `centre` - `spread` up to `centre` + `spread`.
GeneratedBytes seeded_bytes(ElementType stored, std::int64_t rows, std::int64_t width,
                            std::uint64_t seed, float centre, float spread);

}  // namespace tvp
