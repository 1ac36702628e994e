#include "models/gpu/sm/access.h"

#include "support/bytes.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kMostBanks = 64;

template <class Visit>
void for_lanes(Mask lanes, Visit visit) {
  if (lanes != kAllLanes) return for_each_lane(lanes, visit);
  for (int lane = 0; lane < kWarpSize; ++lane) visit(lane);
}

template <class T, int kWords>
void move_words(Access& access, Mask lanes, std::byte* base, std::uint64_t mask) {
  Lanes* words = access.words;
  const auto place = [&](int lane, int word) {
    return base + (access.addresses[lane] & mask) + 4 * word;
  };
  const auto each = [&](auto work) {
    for_lanes(lanes, [&](int lane) {
      for (int word = 0; word < kWords; ++word) work(words[word][lane], place(lane, word));
    });
  };
  if (access.does == Access::Does::kLoad)
    return each([](std::uint32_t& word, const std::byte* from) { word = load_unaligned<T>(from); });
  if (access.looks_for_change)
    each([&](std::uint32_t word, const std::byte* old) {
      access.has_changed_memory |= load_unaligned<T>(old) != static_cast<T>(word);
    });
  each([](std::uint32_t word, std::byte* to) { store_unaligned(to, static_cast<T>(word)); });
}

void apply_atomic(Access& access, int lane, std::byte* place) {
  Lanes* words = access.words;
  const bool is_wide = access.bytes == 8;
  const auto value = [&](int i) {
    return is_wide ? std::uint64_t{words[2 * i + 1][lane]} << 32 | words[2 * i][lane]
                   : words[i][lane];
  };
  Operation operation = access.instruction.operation;
  operation.flushes = operation.flushes && !access.is_in_shared;
  std::uint64_t old = 0;
  std::memcpy(&old, place, access.bytes);
  const std::uint64_t result =
      evaluate(operation, {old, value(0), operation.opcode == Opcode::kCas ? value(1) : 0});
  access.has_changed_memory |= std::memcmp(place, &result, access.bytes) != 0;
  std::memcpy(place, &result, access.bytes);
  words[0][lane] = static_cast<std::uint32_t>(old);
  words[1][lane] = static_cast<std::uint32_t>(old >> 32);
}

// Each pass serves one word to all who want it, and one lane from each other bank.
std::uint32_t passes_with_one_broadcast(const Access& access, Mask lanes, int shift,
                                        std::uint64_t banks) {
  std::uint32_t passes = 0;
  for (; lanes != 0; ++passes) {
    const std::uint64_t broadcast = access.addresses[std::countr_zero(lanes)] >> shift;
    std::uint64_t busy = 0;
    for_each_lane(lanes, [&](int lane) {
      const std::uint64_t word = access.addresses[lane] >> shift;
      if (word == broadcast || (busy & bit(word & (banks - 1))) == 0) lanes &= ~lane_bit(lane);
      busy |= bit(word & (banks - 1));
    });
  }
  return passes;
}

std::uint32_t passes_with_multicast(const Access& access, Mask lanes, int shift,
                                    std::uint64_t banks) {
  // Words that all lie within one row of the banks cannot conflict.
  const int row_shift = shift + std::countr_zero(banks);
  if ((lanes & ~simd_lanes().lanes_with(access.addresses.data(), row_shift,
                                        access.addresses[std::countr_zero(lanes)] >> row_shift)) ==
      0)
    return 1;
  std::array<std::uint8_t, kMostBanks> counts = {};
  std::array<std::array<std::uint32_t, kWarpSize>, kMostBanks> seen;
  std::uint8_t passes = 0;
  for_lanes(lanes, [&](int lane) {
    const auto word = static_cast<std::uint32_t>(access.addresses[lane] >> shift);
    const std::size_t bank = word & (banks - 1);
    for (std::size_t i = 0; i < counts[bank]; ++i) {
      if (seen[bank][i] == word) return;
    }
    seen[bank][counts[bank]++] = word;
    passes = std::max(passes, counts[bank]);
  });
  return passes;
}

}  // namespace

void Access::move(Mask lanes, std::byte* base, std::uint64_t mask) {
  if (does == Does::kAtomic)
    return for_each_lane(
        lanes, [&](int lane) { apply_atomic(*this, lane, base + (addresses[lane] & mask)); });
  constexpr std::array kMovers = {move_words<std::uint8_t, 1>, move_words<std::uint16_t, 1>,
                                  move_words<std::uint32_t, 1>, move_words<std::uint32_t, 2>,
                                  move_words<std::uint32_t, 4>};
  kMovers[std::countr_zero(bytes)](*this, lanes, base, mask);
}

// A wide access covers neighbouring banks, which then act as one.
std::uint32_t bank_passes(const SharedConfig& config, const Access& access, Mask lanes) {
  const std::uint64_t width = std::max<std::uint64_t>(config.bank_bytes, access.bytes);
  const std::uint64_t banks = std::max<std::uint64_t>(1, config.banks * config.bank_bytes / width);
  const int together = access.instruction.transfer
                           ? 8
                           : static_cast<int>(std::min<std::uint64_t>(config.banks, kWarpSize));
  std::uint32_t passes = 0;
  for (int first = 0; first < kWarpSize; first += together) {
    const Mask group = lanes & static_cast<Mask>((bit(together) - 1) << first);
    if (group != 0)
      passes += (config.multicasts ? passes_with_multicast : passes_with_one_broadcast)(
          access, group, std::countr_zero(width), banks);
  }
  return passes;
}

std::uint32_t most_in_one_bank(const Access& access, Mask lanes, std::uint64_t banks) {
  std::array<std::uint32_t, kMostBanks> counts = {};
  for_each_lane(lanes, [&](int lane) { ++counts[access.addresses[lane] / 4 % banks]; });
  return std::ranges::max(counts);
}

}  // namespace tvp::gpu
