#include <algorithm>
#include <type_traits>

#include "models/gpu/memory/lines.h"
#include "support/arithmetic.h"
#include "support/bytes.h"

namespace tvp::gpu {
namespace {

// A byte gives the word's size and the differences' width.
template <class Word>
std::uint64_t packed_bytes(const std::byte* line) {
  const auto base = load_unaligned<Word>(line);
  Word used = 0;
  for (std::size_t at = sizeof(Word); at < kLineBytes; at += sizeof(Word)) {
    const Word difference = load_unaligned<Word>(line + at) - base;
    used |= difference << 1 ^ static_cast<Word>(static_cast<std::make_signed_t<Word>>(difference) >>
                                                (8 * sizeof(Word) - 1));
  }
  return 1 + sizeof(Word) + ceil_div((kLineBytes / sizeof(Word) - 1) * std::bit_width(used), 8);
}

}  // namespace

int compressed_sectors(const std::byte* line) {
  return static_cast<int>(ceil_div(
      std::min({packed_bytes<std::uint32_t>(line), packed_bytes<std::uint64_t>(line), kLineBytes}),
      kSectorBytes));
}

}  // namespace tvp::gpu
