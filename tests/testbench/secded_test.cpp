#include "models/memory/ecc/secded.h"

#include <Vsecded_loop.h>
#include <gtest/gtest.h>

#include <random>

namespace tvp {
namespace {

using Outcome = Secded::Outcome;

class SecdedRtl : public testing::Test {
 protected:
  // The RTL's outcome, once all its outputs have matched the model's.
  Outcome flipping(const std::vector<int>& bits) {
    const std::uint64_t data = random();
    Codeword word = code_.encoded({{data}});
    rtl_.data_i = data;
    for (int i = 0; i < 3; ++i) rtl_.flips_i[i] = 0;
    for (const int bit : bits) rtl_.flips_i[bit / 32] ^= 1U << bit % 32;
    rtl_.eval();
    EXPECT_EQ(rtl_.check_o, word.check());
    for (const int bit : bits) word.flip(bit < 64 ? bit : Codeword::kFirstCheckBit + bit - 64);
    const auto [outcome, syndrome] = code_.decode(word);
    EXPECT_EQ(rtl_.data_o, word.lanes[0]);
    EXPECT_EQ(rtl_.syndrome_o, syndrome);
    EXPECT_EQ(rtl_.corrected_o != 0, outcome == Outcome::kCorrected);
    EXPECT_EQ(rtl_.uncorrectable_o != 0, outcome == Outcome::kUncorrectable);
    EXPECT_TRUE(bits.size() > 1 || rtl_.data_o == data);
    return outcome;
  }

  std::mt19937_64 random{1};

 private:
  Secded code_{Ecc::kSecded};
  Vsecded_loop rtl_;
};

TEST_F(SecdedRtl, AllSingleAndDoubleFlips) {
  EXPECT_EQ(flipping({}), Outcome::kClean);
  for (int first = 0; first < 72; ++first) {
    ASSERT_EQ(flipping({first}), Outcome::kCorrected);
    for (int second = 0; second < first; ++second)
      ASSERT_EQ(flipping({first, second}), Outcome::kUncorrectable);
  }
}

TEST_F(SecdedRtl, AgreesWithTheModelBeyondItsPromise) {
  for (int trial = 0; trial < 5000 && !HasFailure(); ++trial) {
    std::vector<int> bits(3 + random() % 6);
    for (int& bit : bits) bit = static_cast<int>(random() % 72);
    flipping(bits);
  }
}

}  // namespace
}  // namespace tvp
