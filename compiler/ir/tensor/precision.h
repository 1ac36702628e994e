#pragma once

#include <cstdint>

namespace tvp {

// What --precision asks for. docs/numerics.md has the rules.
enum class Precision : std::uint8_t {
  kDeclared,  // each value is stored in its own type; one MXU pass
  kBf16,      // float32 is stored in bf16, but see keep_precise_values.cpp; one pass
  kMixed,     // 16-bit floats are stored in fp32; one pass
  kFp32,      // the same, with six passes
  kFp8,       // for a lone product: its inputs are stored in fp8
};

inline bool widens_halves(Precision precision) {
  return precision == Precision::kMixed || precision == Precision::kFp32;
}

}  // namespace tvp
