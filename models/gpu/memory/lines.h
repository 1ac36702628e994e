#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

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

  static LineBytes all_of(Sectors sectors) {
    LineBytes bytes;
    for (std::size_t i = 0; i < bytes.of_sector.size(); ++i)
      bytes.of_sector[i] = (sectors >> i & 1) != 0 ? 0xFFFFFFFF : 0;
    return bytes;
  }
  LineBytes without(const LineBytes& others) const {
    LineBytes rest = *this;
    for (std::size_t i = 0; i < of_sector.size(); ++i) rest.of_sector[i] &= ~others.of_sector[i];
    return rest;
  }

  // Calls visit(offset in the line, bytes) for each run of adjacent bytes.
  template <class Visit>
  void for_each_run(Visit visit) const {
    std::size_t begin = 0, end = 0;
    for (std::size_t i = 0; i < of_sector.size(); ++i) {
      for (std::uint64_t left = of_sector[i]; left != 0;) {
        const int first = std::countr_zero(left), count = std::countr_one(left >> first);
        const std::size_t at = i * kSectorBytes + first;
        if (at != end && begin < end) visit(begin, end - begin);
        if (at != end) begin = at;
        end = at + count;
        left = left >> (first + count) << (first + count);
      }
    }
    if (begin < end) visit(begin, end - begin);
  }
  // Copies these bytes from one line to another.
  void copy(const std::byte* from, std::byte* to) const {
    for_each_run(
        [&](std::size_t at, std::size_t bytes) { std::memcpy(to + at, from + at, bytes); });
  }

  std::array<std::uint32_t, kLineBytes / kSectorBytes> of_sector = {};
};

// How many sectors a line takes as a first word and equally narrow differences from it.
int compressed_sectors(const std::byte* line);

}  // namespace tvp::gpu
