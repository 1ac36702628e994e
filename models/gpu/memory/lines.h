#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace tvp::gpu {

inline constexpr int kLineBits = 7;
inline constexpr std::uint64_t kLineBytes = 1 << kLineBits, kSectorBytes = 32;

// A bit for each of a line's four sectors.
using Sectors = std::uint32_t;
inline constexpr Sectors kWholeLine = 0xF;

constexpr std::uint64_t bytes_in(Sectors sectors) { return kSectorBytes * std::popcount(sectors); }

// Calls visit(offset in the line).
template <class Visit>
void for_each_sector(Sectors sectors, Visit visit) {
  for (; sectors != 0; sectors &= sectors - 1) visit(kSectorBytes * std::countr_zero(sectors));
}

// A bit for each byte of a line.
struct LineBytes {
  // An aligned access of at most 16 bytes.
  void add(std::uint64_t offset, std::uint32_t bytes) {
    of_sector[offset / kSectorBytes] |= ((1U << bytes) - 1) << offset % kSectorBytes;
  }
  void add(const LineBytes& more) {
    for (std::size_t i = 0; i < of_sector.size(); ++i) of_sector[i] |= more.of_sector[i];
  }
  Sectors touched() const { return kWholeLine & ~those_with(0); }
  Sectors filled() const { return those_with(0xFFFFFFFF); }
  Sectors those_with(std::uint32_t bytes) const {
    Sectors sectors = 0;
    for (std::size_t i = 0; i < of_sector.size(); ++i)
      sectors |= (of_sector[i] == bytes ? 1U : 0U) << i;
    return sectors;
  }

  std::array<std::uint32_t, kLineBytes / kSectorBytes> of_sector = {};
};

// How many sectors a line takes as a first word and equally narrow differences from it.
int compressed_sectors(const std::byte* line);

}  // namespace tvp::gpu
