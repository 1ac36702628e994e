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

}  // namespace
}  // namespace tvp
