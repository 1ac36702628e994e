#include "models/memory/ecc/secded.h"

#include <algorithm>
#include <bit>

namespace tvp {

// The lightest columns come first, in rising order.
Secded::Secded(Ecc ecc) {
  const auto add_columns = [&](int weight) {
    for (std::uint32_t column = 0; column < 1U << check_bits_of(ecc); ++column) {
      if (std::popcount(column) == weight && columns_.size() < 8 * word_bytes_of(ecc))
        columns_.push_back(column);
    }
  };
  add_columns(3);
  // Rotations keep the check bits equally loaded, at 26 data bits each.
  for (int i = 0; ecc == Ecc::kSecded && i < 8; ++i)
    columns_.push_back(std::rotl(std::uint8_t{0x1F}, i));
  add_columns(5);
}

Codeword Secded::encoded(Codeword word) const {
  word.check() = 0;
  for (std::size_t lane = 0; lane < columns_.size() / 64; ++lane) {
    for (std::uint64_t bits = word.lanes[lane]; bits != 0; bits &= bits - 1)
      word.check() ^= columns_[64 * lane + std::countr_zero(bits)];
  }
  return word;
}

Secded::Decoded Secded::decode(Codeword& word) const {
  const auto syndrome = static_cast<std::uint32_t>(word.check() ^ encoded(word).check());
  if (syndrome == 0 || columns_.empty()) return {Outcome::kClean, 0};
  if (std::has_single_bit(syndrome)) {
    word.check() ^= syndrome;
  } else if (const auto column = std::ranges::find(columns_, syndrome); column != columns_.end()) {
    word.flip(static_cast<int>(column - columns_.begin()));
  } else {
    return {Outcome::kUncorrectable, syndrome};
  }
  return {Outcome::kCorrected, syndrome};
}

}  // namespace tvp
