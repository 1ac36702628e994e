#include <gmock/gmock.h>

#include <set>

#include "models/memory/dram/protocol_checker.h"
#include "platforms/platform.h"

namespace tvp {
namespace {

using enum DramOp;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using Commands = std::vector<DramCommand>;

// No two rules give the same gap, so each can be met or broken alone. Bank 1 shares bank 0's group,
// bank 4 is in the next, and bank 16 has the other stack ID.
HbmConfig config() {
  HbmConfig hbm = load_platform("tpu-v4").chip.hbm;
  hbm.timing = {.rl = 14,
                .wl = 5,
                .rcd_rd = 14,
                .rcd_wr = 12,
                .rp = 14,
                .ras = 34,
                .rc = 52,
                .wr = 16,
                .rtp = 5,
                .ccd_s = 3,
                .ccd_l = 5,
                .ccd_r = 4,
                .rrd_s = 4,
                .rrd_l = 6,
                .faw = 30,
                .wtr_s = 6,
                .wtr_l = 8,
                .rtw = 13,
                .ppd = 2,
                .refi = 3900,
                .rfc = 260,
                .rfc_sb = 160,
                .rrefd = 8,
                .act_clocks = 2,
                .command_buses = 2};
  return hbm;
}

DramCommand at(Cycles clock, DramOp op, std::uint32_t bank = 0) { return {clock, op, 0, bank}; }

std::set<std::string> broken_by(const Commands& commands, Cycles end = 0,
                                const HbmConfig& hbm = config()) {
  std::set<std::string> rules;
  ProtocolChecker checker(hbm,
                          [&](std::string_view rule, const std::string&) { rules.emplace(rule); });
  for (const DramCommand& command : commands) checker.on_command(command);
  checker.finish(end);
  return rules;
}

Commands after_opening(const Commands& commands) {
  Commands all = {at(0, kAct), at(10, kAct, 1), at(20, kAct, 4), at(30, kAct, 16)};
  all.insert(all.end(), commands.begin(), commands.end());
  return all;
}

Commands refresh_round_and(const DramCommand& next) {
  Commands commands;
  for (std::uint32_t bank = 0; bank < 32; ++bank) commands.push_back(at(10 * bank, kRefSb, bank));
  commands.push_back(next);
  return commands;
}

TEST(ProtocolChecker, EachGapPassesOnTimeAndFiresOneClockEarly) {
  // An ACT ends on the clock after its first.
  const std::vector<std::pair<std::string, Commands>> cases = {
      {"tRCDRD", {at(0, kAct), at(15, kRd)}},
      {"tRCDWR", {at(0, kAct), at(13, kWra)}},
      {"tRAS", {at(0, kAct), at(35, kPre)}},
      {"tRC", {at(0, kAct), at(35, kPre), at(52, kAct)}},
      {"tRC", {at(0, kAct, 5), at(35, kPre, 5), at(53, kRef)}},
      {"tRRD_L", {at(0, kAct), at(6, kAct, 1)}},
      {"tRRD_S", {at(0, kAct), at(4, kAct, 4)}},
      {"tRRD_S", {at(0, kAct), at(5, kRefSb, 4)}},
      {"tFAW", {at(0, kAct), at(4, kAct, 4), at(8, kAct, 8), at(12, kAct, 12), at(30, kAct, 1)}},
      {"tFAW", {at(0, kRefSb), at(8, kAct, 4), at(12, kAct, 8), at(16, kAct, 12), at(29, kAct, 1)}},
      {"tRP", after_opening({at(100, kPre), at(113, kAct)})},
      {"tRP", {at(0, kAct, 5), at(100, kPre, 5), at(114, kRef)}},
      {"tPPD", after_opening({at(100, kPre), at(102, kPre, 4)})},
      {"tCCD_L", after_opening({at(100, kRd), at(105, kRd, 1)})},
      {"tCCD_L", after_opening({at(100, kWr), at(105, kWr)})},
      {"tCCD_S", after_opening({at(100, kRd), at(103, kRd, 4)})},
      {"tCCD_S", after_opening({at(100, kWr), at(103, kWr, 16)})},
      {"tCCD_R", after_opening({at(100, kRd), at(104, kRd, 16)})},
      {"tRTW", after_opening({at(100, kRd), at(113, kWr, 4)})},
      {"tWTR_L", after_opening({at(100, kWr), at(115, kRd, 1)})},
      {"tWTR_S", after_opening({at(100, kWr), at(113, kRd, 4)})},
      {"tRTP", after_opening({at(100, kRd), at(105, kPre)})},
      {"tWR", after_opening({at(100, kWr), at(123, kPre)})},
      {"tWR before RDA", after_opening({at(100, kWr), at(118, kRda)})},
      {"tRP after RDA", after_opening({at(100, kRda), at(118, kAct)})},
      {"tRP after WRA", after_opening({at(100, kWra), at(137, kRefSb)})},
      {"tRFC", {at(0, kRef), at(259, kAct, 7)}},
      {"tRFC", {at(0, kRef), at(260, kRef)}},
      {"tRFCSB", {at(0, kRefSb), at(159, kAct)}},
      {"tRFCSB", {at(0, kRefSb, 3), at(160, kRef)}},
      {"tRFCSB after a round", refresh_round_and(at(470, kRefSb))},
      {"tRREFD", {at(0, kRefSb), at(7, kAct, 4)}},
      {"command bus", {at(0, kAct), {2, kAct, 1}}},
      {"command bus", {at(0, kAct), {2, kAct, 1}, at(100, kRd), {101, kRd, 1}}}};
  for (auto [rule, commands] : cases) {
    EXPECT_THAT(broken_by(commands), IsEmpty()) << rule;
    --commands.back().clock;
    EXPECT_THAT(broken_by(commands), ElementsAre(rule));
  }
}

TEST(ProtocolChecker, CommandsNeedTheRightState) {
  EXPECT_THAT(broken_by({at(0, kRd)}), ElementsAre("open row"));
  EXPECT_THAT(broken_by({at(0, kAct), {100, kWr, 0, 0, 1}}), ElementsAre("open row"));
  EXPECT_THAT(broken_by({at(0, kAct), at(100, kRda), at(200, kRd)}), ElementsAre("open row"));
  EXPECT_THAT(broken_by({at(0, kAct), at(100, kAct)}), ElementsAre("closed bank"));
  EXPECT_THAT(broken_by({at(0, kAct), at(100, kRefSb)}), ElementsAre("closed bank"));
  EXPECT_THAT(broken_by({at(0, kAct, 9), at(100, kRef)}), ElementsAre("closed bank"));
  EXPECT_THAT(broken_by({at(0, kRefSb), at(200, kRefSb)}), ElementsAre("refresh order"));
  EXPECT_THAT(broken_by(after_opening({at(100, kRd), at(110, kWr)})), Contains("data bus"));
}

TEST(ProtocolChecker, GddrHasOneCommandBus) {
  const Commands together = {at(0, kAct), at(100, kRd), at(100, kAct, 4)};
  HbmConfig gddr = config();
  gddr.timing.command_buses = 1;
  EXPECT_THAT(broken_by(together), IsEmpty());
  EXPECT_THAT(broken_by(together, 0, gddr), ElementsAre("command bus"));
}

TEST(ProtocolChecker, NoticesMissingRefreshes) {
  constexpr Cycles kLimit = 9 * Cycles{3900};
  EXPECT_THAT(broken_by({}, kLimit), IsEmpty());
  EXPECT_THAT(broken_by({}, kLimit + 1), ElementsAre("tREFI"));
  EXPECT_THAT(broken_by({at(kLimit + 1, kRef)}), ElementsAre("tREFI"));
  // Each gap is legal, but the debt grows.
  EXPECT_THAT(broken_by({at(kLimit - 1, kRef), at(2 * kLimit - 2, kRef)}), ElementsAre("tREFI"));
}

}  // namespace
}  // namespace tvp
