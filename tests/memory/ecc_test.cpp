#include <gmock/gmock.h>

#include "models/memory/ecc/ecc_unit.h"
#include "platforms/platform.h"

namespace tvp {
namespace {

using enum Secded::Outcome;
using enum FaultKind;

std::vector<int> bits_of(Ecc ecc) {
  std::vector<int> bits;
  for (int i = 0; std::cmp_less(i, 8 * word_bytes_of(ecc)); ++i) bits.push_back(i);
  for (int i = 0; i < check_bits_of(ecc); ++i) bits.push_back(Codeword::kFirstCheckBit + i);
  return bits;
}

TEST(Secded, KnownCheckBytes) {
  const std::vector<std::pair<std::uint64_t, int>> cases = {{0, 0x00},
                                                            {1, 0x07},
                                                            {bit(63), 0x8F},
                                                            {~0ULL, 0x00},
                                                            {0x0123456789ABCDEF, 0x42},
                                                            {0xDEADBEEFCAFEF00D, 0xD7}};
  for (const auto& [data, check] : cases)
    EXPECT_EQ(Secded(Ecc::kSecded).encoded({{data}}).check(), check);
}

TEST(Secded, CorrectsEverySingleFlipAndDetectsEveryDouble) {
  for (const auto& [ecc, pairs] : {std::pair(Ecc::kSecded, 2556), std::pair(Ecc::kInline, 35245)}) {
    const Secded code(ecc);
    const Codeword clean =
        code.encoded({{0xDEADBEEFCAFEF00D, ecc == Ecc::kInline ? 0x123456789ULL : 0}});
    int detected = 0;
    for (const int first : bits_of(ecc)) {
      Codeword once = clean;
      once.flip(first);
      for (const int second : bits_of(ecc)) {
        if (second <= first) continue;
        Codeword twice = once;
        twice.flip(second);
        Codeword decoded = twice;
        if (code.decode(decoded).outcome == kUncorrectable && decoded == twice) ++detected;
      }
      EXPECT_EQ(code.decode(once).outcome, kCorrected);
      EXPECT_EQ(once, clean);
    }
    EXPECT_EQ(detected, pairs);
  }
}

TEST(Secded, MostTripleFlipsAreCorrectedWrongly) {
  const Secded code(Ecc::kSecded);
  const std::vector<int> bits = bits_of(Ecc::kSecded);
  std::map<Secded::Outcome, int> counts;
  for (int a = 0; a < 72; ++a) {
    for (int b = 0; b < a; ++b) {
      for (int c = 0; c < b; ++c) {
        Codeword word;
        for (const int i : {a, b, c}) word.flip(bits[i]);
        ++counts[code.decode(word).outcome];
      }
    }
  }
  EXPECT_EQ(counts, (std::map<Secded::Outcome, int>{{kCorrected, 33568}, {kUncorrectable, 26072}}));
}

// A memory of zeros, and the word at address 64.
class Words : public testing::Test {
 protected:
  static constexpr std::uint64_t kWord = 64;
  static constexpr std::uint64_t kPoisoned = kNever;

  void use(Ecc ecc, std::uint64_t spare_pages = 0) {
    hbm.spare_pages = spare_pages;
    unit_.emplace(EccOptions{ecc, 0, &log_, &hbm}, hbm.size(), storage_);
  }
  void plant(FaultKind kind, const std::vector<int>& bits, std::uint64_t word = kWord) {
    PlannedFault fault = {kind};
    for (const int bit : bits) fault.bits.push_back({word + bit / 8, bit % 8});
    unit_->schedule().add(fault, 0);
    unit_->may_touch(0, 0, 0);
  }
  std::uint64_t read(std::uint64_t word = kWord) {
    std::uint64_t value = 0;
    storage_.read(word, std::as_writable_bytes(std::span(&value, 1)));
    return unit_->read(word, {Strided(8)}, reinterpret_cast<std::byte*>(&value), true).empty()
               ? value
               : kPoisoned;
  }
  void write(std::uint64_t value, std::int64_t bytes, const std::vector<Poison>& poison = {}) {
    unit_->write(kWord, {Strided(bytes)}, poison);
    storage_.write(kWord, std::as_bytes(std::span(&value, 1)).first(bytes));
  }
  bool scrub() { return unit_->scrub(0, 1024); }
  const EccCounts& counts() const { return log_.counts; }

  HbmConfig hbm = load_platform("tpu-v4").chip.hbm;

 private:
  SparseStorage storage_{12};
  EccLog log_;
  std::optional<EccUnit> unit_;
};

TEST_F(Words, AReadLeavesTheFlipSoASecondPairsUp) {
  use(Ecc::kSecded);
  plant(kFlip, {3});
  EXPECT_EQ(read(), 0);
  EXPECT_EQ(read(), 0);
  EXPECT_EQ(counts().corrected, 2);
  plant(kFlip, {60});
  EXPECT_EQ(read(), kPoisoned);
  EXPECT_EQ(read(kWord + 8), 0);
}

TEST_F(Words, AScrubRemovesAFlipButNoStuckBit) {
  use(Ecc::kSecded);
  plant(kFlip, {3});
  EXPECT_TRUE(scrub());
  plant(kStuckAt1, {60});
  EXPECT_EQ(read(), 0);
  EXPECT_TRUE(scrub());
  plant(kFlip, {3});
  EXPECT_EQ(read(), kPoisoned);
}

TEST_F(Words, APartialWriteCorrectsTheRest) {
  use(Ecc::kSecded);
  plant(kFlip, {60});
  write(0xAB, 1);
  EXPECT_EQ(read(), 0xAB);
  EXPECT_EQ(counts().corrected, 1);
}

TEST_F(Words, OnlyAWholeWriteHealsAnUncorrectableWord) {
  use(Ecc::kSecded);
  plant(kFlip, {1, 60});
  EXPECT_FALSE(scrub());
  write(0xAB, 1);
  EXPECT_EQ(read(), kPoisoned);
  write(0xAB, 8);
  EXPECT_EQ(read(), 0xAB);
}

TEST_F(Words, AWrongCorrectionIsCountedAndAScrubHidesIt) {
  use(Ecc::kSecded);
  plant(kFlip, {0, 1, 2});
  EXPECT_EQ(read(), 0b111);
  scrub();
  EXPECT_EQ(read(), 0b111);
  EXPECT_EQ(counts().corrected, 2);
  EXPECT_EQ(counts().undetected, 2);
}

TEST_F(Words, WithoutEccFaultsShowInTheData) {
  use(Ecc::kNone);
  plant(kFlip, {0, 8});
  plant(kStuckAt0, {2});
  write(0xF4, 1);
  EXPECT_EQ(read(), 0x1F0);
  write(0, 2, {{1, 4096}});
  EXPECT_EQ(read(), kPoisoned);
  write(0, 2);
  EXPECT_EQ(read(), 0);
}

TEST_F(Words, AnInlineWordHas32Bytes) {
  use(Ecc::kInline);
  plant(kFlip, {0, 255});
  EXPECT_EQ(read(kWord + 8), kPoisoned);
  EXPECT_EQ(read(kWord + 32), 0);
}

TEST_F(Words, TwoCorrectionsRetireAPageWhileSparesLast) {
  use(Ecc::kSecded, 1);
  plant(kStuckAt1, {5});
  plant(kStuckAt1, {5}, 4096);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(read(), 0);
  EXPECT_EQ(counts().corrected, 2);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(read(4096), 0);
  EXPECT_EQ(counts().corrected, 7);
  EXPECT_EQ(counts().retired_pages, 1);
}

TEST_F(Words, ARetiredPageKeepsItsPoisonAndLosesItsStuckBits) {
  use(Ecc::kSecded, 1);
  plant(kStuckAt1, {5, 6});
  EXPECT_EQ(read(), kPoisoned);
  EXPECT_EQ(read(), kPoisoned);
  write(1, 8);
  EXPECT_EQ(read(), 1);
}

TEST_F(Words, RegionsFollowTheAddressMap) {
  const DramAddressMap map(hbm);
  const auto word_at = [&](std::uint32_t bank, std::uint32_t column, std::uint64_t row) {
    return map.address_of({.channel = 3, .bank = bank, .column = column, .row = row});
  };
  const std::vector<std::pair<FaultKind, std::vector<bool>>> cases = {
      {kColumn, {true, false, true, false, false}},
      {kRow, {true, true, false, false, false}},
      {kBank, {true, true, true, true, false}}};
  for (const auto& [kind, wanted] : cases) {
    use(Ecc::kNone);
    plant(kind, {9}, word_at(2, 4, 7));
    std::vector<bool> wrong;
    for (const std::uint64_t word :
         {word_at(2, 4, 7), word_at(2, 5, 7), word_at(2, 4, 8), word_at(2, 5, 8), word_at(3, 4, 7)})
      wrong.push_back(read(word) != 0);
    EXPECT_EQ(wrong, wanted);
  }
}

}  // namespace
}  // namespace tvp
