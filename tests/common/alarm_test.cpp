#include "models/common/alarm.h"

#include <gmock/gmock.h>

namespace tvp {
namespace {

TEST(Alarm, RingsOnceInACycleHoweverOftenItIsBooked) {
  const Clock clock(1'000'000'000);
  std::vector<Cycles> rings;
  Alarm alarm(clock, [&](Cycles now) {
    rings.push_back(now);
    for (Cycles later = now + 1; later <= 6; ++later) alarm.at(later);
  });
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  alarm.at(1);
  sc_core::sc_start();
  EXPECT_THAT(rings, testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Alarm, ThoseOfOneCycleRingInOneOrderHoweverTheyWereBooked) {
  const Clock clock(1'000'000'000);
  std::string rings;
  Alarm first(clock, [&](Cycles) { rings += 'a'; });
  Alarm second(clock, [&](Cycles) { rings += 'b'; });
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  first.at(1);
  second.at(1);
  second.at(2);
  first.at(2);
  sc_core::sc_start();
  EXPECT_EQ(rings, "abab");
}

// Each ring, with the kernel's cycle at that moment.
struct ChipOfASlice {
  static constexpr Cycles kLookahead = 100;

  Clock shared{1'000'000'000};
  Clock own{shared, kLookahead};
  std::vector<std::pair<Cycles, Cycles>> rings;
  Alarm alarm{own, [this](Cycles) { rings.emplace_back(own.now(), shared.now()); }};

  void run(std::initializer_list<Cycles> cycles) {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    for (const Cycles cycle : cycles) alarm.at(cycle);
    sc_core::sc_start();
  }
};

using testing::ElementsAre;
using testing::Pair;

TEST(Alarm, AChipRunsAheadOfTheKernelByLessThanItsLookahead) {
  ChipOfASlice chip;
  chip.run({10, 109, 110});
  EXPECT_THAT(chip.rings, ElementsAre(Pair(10, 10), Pair(109, 10), Pair(110, 110)));
}

TEST(Alarm, AHeldChipKeepsToTheKernelsTime) {
  ChipOfASlice chip;
  chip.own.calendar().hold();
  chip.run({10, 20});
  EXPECT_THAT(chip.rings, ElementsAre(Pair(10, 10), Pair(20, 20)));
}

TEST(Alarm, AChipWaitsForTheThreadThatItWakes) {
  ChipOfASlice chip;
  Wakeup wakeup(chip.own);
  Alarm waker(chip.own, [&](Cycles) { wakeup.notify(); });
  Cycles woke_at = 0;
  sc_core::sc_spawn([&] {
    chip.own.calendar().hold();
    waker.at(20);
    wakeup.wait();
    woke_at = chip.own.now();
  });
  chip.run({10, 15, 30});
  EXPECT_EQ(woke_at, 20);
  EXPECT_THAT(chip.rings, ElementsAre(Pair(10, 10), Pair(15, 10), Pair(30, 30)));
}

}  // namespace
}  // namespace tvp
