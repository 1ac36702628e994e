#pragma once

#include "platforms/platform.h"
#include "runtime/session/executable.h"

namespace tvp {

// c = a b, in PTX that we write. `sizes` are M, N and K, and an empty `precision` is the GPU's
// fastest for floats. Throws InputError.
Executable build_gpu_gemm(const Shape& sizes, const std::string& precision,
                          const Platform& platform);

}  // namespace tvp
