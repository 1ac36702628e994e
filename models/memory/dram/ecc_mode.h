#pragma once

#include <cstdint>

namespace tvp {

// Check bits lie nowhere, beside each 8 bytes, or in the memory itself for each 32 bytes.
enum class Ecc : std::uint8_t { kNone, kSecded, kInline };

constexpr std::uint64_t word_bytes_of(Ecc ecc) { return ecc == Ecc::kInline ? 32 : 8; }
constexpr int check_bits_of(Ecc ecc) {
  return ecc == Ecc::kInline ? 10 : ecc == Ecc::kSecded ? 8 : 0;
}

}  // namespace tvp
