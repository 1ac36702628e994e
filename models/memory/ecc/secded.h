#pragma once

#include <array>
#include <vector>

#include "models/memory/dram/ecc_mode.h"

namespace tvp {

// A word as the cells hold it: up to 256 bits of data, and then the check bits.
struct Codeword {
  static constexpr int kFirstCheckBit = 256;

  std::array<std::uint64_t, 5> lanes{};

  std::uint64_t& check() { return lanes.back(); }
  std::uint64_t check() const { return lanes.back(); }
  std::uint8_t* bytes() { return reinterpret_cast<std::uint8_t*>(lanes.data()); }
  const std::uint8_t* bytes() const { return reinterpret_cast<const std::uint8_t*>(lanes.data()); }
  void flip(int bit) { lanes[bit / 64] ^= std::uint64_t{1} << bit % 64; }
  void set(int bit, bool value) {
    if (((lanes[bit / 64] >> bit % 64 & 1) != 0) != value) flip(bit);
  }

  bool operator==(const Codeword&) const = default;
  friend Codeword operator^(Codeword a, const Codeword& b) {
    for (std::size_t i = 0; i < a.lanes.size(); ++i) a.lanes[i] ^= b.lanes[i];
    return a;
  }
  friend Codeword operator&(Codeword a, const Codeword& b) {
    for (std::size_t i = 0; i < a.lanes.size(); ++i) a.lanes[i] &= b.lanes[i];
    return a;
  }
};

// A Hsiao code: each bit has its own column of odd weight, so one flip gives that column as the
// syndrome, and two give one of even weight. It is (72,64), or (266,256) for inline ECC. Without
// ECC there are no check bits, and every word is clean.
class Secded {
 public:
  enum class Outcome : std::uint8_t { kClean, kCorrected, kUncorrectable };
  struct Decoded {
    Outcome outcome;
    std::uint32_t syndrome;
  };

  explicit Secded(Ecc ecc);

  // Sets the check bits from the data.
  Codeword encoded(Codeword word) const;
  // An uncorrectable word is left as it is.
  Decoded decode(Codeword& word) const;

 private:
  std::vector<std::uint32_t> columns_;  // of the data bits
};

}  // namespace tvp
