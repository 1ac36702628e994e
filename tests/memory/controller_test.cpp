#include "models/memory/dram/controller.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "models/memory/dram/address_map.h"
#include "models/memory/dram/protocol_checker.h"
#include "platforms/platform.h"

namespace tvp {
namespace {

using enum DramOp;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

HbmConfig hbm_of(const std::string& preset, const std::vector<std::string>& overrides = {}) {
  return load_platform(preset, overrides, PlatformUse::kMemory).chip.hbm;
}

// One controller, with a checker and a log behind it.
class Rig : public CommandWatcher {
 public:
  explicit Rig(const HbmConfig& hbm) : Rig(hbm, hbm) {}
  Rig(HbmConfig hbm, const HbmConfig& checked)
      : config(std::move(hbm)),
        checker(checked,
                [this](std::string_view rule, const std::string&) { broken.emplace(rule); }),
        controller(config, stats, this,
                   [this](const DramController::Served& done) { served.push_back(done); }) {}

  void add(const DramLocation& place, bool write = false) {
    while (!controller.has_room(place.pseudo, write)) controller.step();
    controller.add(place.pseudo, place.bank, {place.row, place.column, added_++, write});
  }
  void drain() {
    for (std::uint32_t pseudo = 0; pseudo < config.pseudo_channels; ++pseudo)
      controller.drain_writes(pseudo);
    while (controller.has_work()) controller.step();
    checker.finish(controller.now());
  }
  // Few places, so that requests meet. Returns each one's place and direction.
  std::vector<std::pair<std::uint64_t, bool>> add_random(int count, std::mt19937& random) {
    std::vector<std::pair<std::uint64_t, bool>> requests;
    const std::uint64_t banks = random() % 2 == 0 ? 2 : config.banks();
    for (int i = 0; i < count; ++i) {
      if (random() % 200 == 0) controller.run_until(controller.now() + random() % 30000);
      const auto below = [&](std::uint64_t limit) {
        return static_cast<std::uint32_t>(random() % limit);
      };
      const DramLocation place = {0, below(config.pseudo_channels), below(banks), below(3),
                                  below(3)};
      requests.emplace_back(((place.pseudo * 64 + place.bank) * 3 + place.row) * 3 + place.column,
                            random() % 3 == 0);
      add(place, requests.back().second);
    }
    drain();
    return requests;
  }

  void on_command(const DramCommand& command) override {
    log.emplace_back(command.op, command.clock);
    checker.on_command(command);
  }
  void on_idle_intervals(std::uint64_t count) override { checker.on_idle_intervals(count); }

  HbmConfig config;
  DramStats stats;
  std::set<std::string> broken;
  std::vector<std::pair<DramOp, Cycles>> log;
  std::vector<DramController::Served> served;
  ProtocolChecker checker;
  DramController controller;

 private:
  std::uint32_t added_ = 0;
};

std::vector<std::vector<std::string>> all_policies() {
  std::vector<std::vector<std::string>> policies;
  for (int i = 0; i < 8; ++i) {
    policies.push_back(
        {fmt::format("hbm.controller.scheduler={}", (i & 1) != 0 ? "fr_fcfs" : "round_robin"),
         fmt::format("hbm.controller.page_policy={}", (i & 2) != 0 ? "open" : "closed"),
         fmt::format("hbm.controller.refresh={}", (i & 4) != 0 ? "all_bank" : "per_bank")});
  }
  return policies;
}

// The clocks are DRAMsim3's.
TEST(DramController, TwoRowsOfOneBank) {
  Rig rig(hbm_of("hbm2-stack"));
  rig.add({.row = 0});
  rig.add({.row = 1});
  rig.drain();
  EXPECT_THAT(rig.log, ElementsAre(Pair(kAct, 1), Pair(kRd, 15), Pair(kPre, 35), Pair(kAct, 49),
                                   Pair(kRd, 63)));
  EXPECT_EQ(rig.served[0].data_end, 31);
}

TEST(DramController, PseudoChannelsShareTheColumnBus) {
  Rig rig(hbm_of("tpu-v4", {"hbm.timing.tccd_l=2"}));
  for (std::uint32_t i = 0; i < 64; ++i) rig.add({.pseudo = i % 2, .column = i / 2});
  rig.drain();
  for (std::size_t i = 8; i < 56; ++i)
    EXPECT_EQ(rig.served[i].issued, rig.served[i - 1].issued + 1);
  EXPECT_THAT(rig.broken, IsEmpty());
}

TEST(DramController, AHitPassesAnOlderMissUntilTheCap) {
  for (const auto& [cap, place_of_miss] : {std::pair(16, 7), std::pair(3, 3)}) {
    Rig rig(hbm_of("tpu-v4", {fmt::format("hbm.controller.row_hit_cap={}", cap)}));
    for (std::uint32_t i = 0; i < 8; ++i) rig.add({.column = i, .row = i == 1 ? 1U : 0U});
    rig.drain();
    EXPECT_EQ(rig.served.at(place_of_miss).owner, 1);
  }
}

TEST(DramController, RandomRequestsAllEndLegallyAndInOrderForEachAddress) {
  std::mt19937 random(1);
  for (const TimingSet& set : timing_sets()) {
    for (std::vector<std::string> settings : all_policies()) {
      settings.insert(
          settings.end(),
          {"hbm.timing_set=" + set.name, fmt::format("hbm.pseudo_channels={}", 1 + random() % 2),
           fmt::format("hbm.controller.bank_queue={}", 1 + random() % 8),
           fmt::format("hbm.controller.write_queue={}", 1 + random() % 40)});
      SCOPED_TRACE(testing::PrintToString(settings));
      Rig rig(hbm_of("tpu-v4", settings));
      const auto requests = rig.add_random(1500, random);
      ASSERT_EQ(rig.served.size(), requests.size());
      std::map<std::uint64_t, std::uint32_t> last;
      for (const DramController::Served& done : rig.served)
        ASSERT_LE(std::exchange(last[requests[done.owner].first], done.owner), done.owner);
      ASSERT_THAT(rig.broken, IsEmpty());
    }
  }
}

TEST(DramController, ActivatesWithoutEndLeaveRoomForRefresh) {
  std::mt19937 random(1);
  for (const char* limit : {"hbm.pseudo_channels=1", "hbm.timing.tfaw=35"}) {
    for (std::vector<std::string> settings : all_policies()) {
      settings.emplace_back(limit);
      Rig rig(hbm_of("tpu-v4", settings));
      for (std::uint32_t i = 0; i < 30000; ++i)
        rig.add(
            {.bank = static_cast<std::uint32_t>(random() % rig.config.banks()), .row = i % 999});
      rig.drain();
      EXPECT_THAT(rig.broken, IsEmpty()) << testing::PrintToString(settings);
    }
  }
}

TEST(DramController, TheCheckerCatchesAControllerThatIsOneClockEarly) {
  const HbmConfig right = hbm_of("tpu-v4", {"hbm.timing.tfaw=40"});
  for (const auto& [member, rule] :
       {std::pair(&DramTiming::rcd_rd, "tRCDRD"), std::pair(&DramTiming::faw, "tFAW"),
        std::pair(&DramTiming::wr, "tWR"), std::pair(&DramTiming::ccd_l, "tCCD_L")}) {
    HbmConfig wrong = right;
    --(wrong.timing.*member);
    Rig rig(wrong, right);
    std::mt19937 random(1);
    rig.add_random(3000, random);
    EXPECT_THAT(rig.broken, ElementsAre(rule));
  }
}

TEST(DramController, AnIdleMemoryIsRefreshed) {
  for (const std::string& preset : preset_names()) {
    for (const std::vector<std::string>& settings : all_policies()) {
      const HbmConfig hbm = hbm_of(preset, settings);
      const auto end = static_cast<Cycles>(40e-6 * hbm.clock_hertz());
      Rig jumped(hbm);
      Rig stepped(hbm);
      jumped.controller.run_until(end);
      for (Cycles clock = 0; clock < end; clock += 1000) stepped.controller.run_until(clock);
      stepped.controller.run_until(end);
      stepped.drain();
      jumped.drain();
      const std::uint64_t each =
          hbm.controller.refresh == RefreshPolicy::kPerBank ? hbm.banks() : 1;
      EXPECT_EQ(stepped.stats.refreshes() / each / hbm.pseudo_channels, end / hbm.timing.refi);
      EXPECT_EQ(jumped.stats.refreshes(), stepped.stats.refreshes());
      EXPECT_EQ(jumped.log.back(), stepped.log.back());
      EXPECT_LT(jumped.log.size(), stepped.log.size());
      EXPECT_THAT(stepped.broken, IsEmpty());
      EXPECT_THAT(jumped.broken, IsEmpty());

      HbmConfig lazy = hbm;
      lazy.timing.refi *= 100;
      Rig starved(lazy, hbm);
      starved.controller.run_until(end);
      starved.drain();
      EXPECT_THAT(starved.broken, ElementsAre("tREFI"));
    }
  }
}

TEST(DramAddressMap, EveryPresetsCapacityIsItsGeometry) {
  for (const std::string& preset : preset_names()) {
    const HbmConfig hbm = hbm_of(preset, {"hbm.ecc=none"});
    const DramAddressMap map(hbm);
    EXPECT_EQ(hbm.size(), hbm.all_pseudo_channels() * hbm.banks() * hbm.rows() * hbm.page);
    EXPECT_EQ(map.locate(0), DramLocation{});
    const DramLocation last = map.locate(hbm.size() - 1);
    EXPECT_EQ(last.row, hbm.rows() - 1);
    EXPECT_EQ(map.address_of(last), hbm.size() - hbm.burst);
  }
}

TEST(DramAddressMap, NothingAliasesInAnyOrder) {
  std::mt19937 random(1);
  std::vector<std::string> fields = {"row",   "sid",     "group",  "bank",
                                     "stack", "channel", "pseudo", "column"};
  for (int trial = 0; trial < 8; ++trial) {
    std::ranges::shuffle(fields, random);
    const HbmConfig hbm = hbm_of(
        "tpu-v4", {fmt::format("hbm.address_map={}", fmt::join(fields, ":")), "hbm.stacks=3",
                   "hbm.stack_channels=2", "hbm.group_banks=2", "hbm.page=512",
                   "hbm.stack_size=96KiB", trial % 2 == 0 ? "hbm.ecc=inline" : "hbm.ecc=none"});
    const DramAddressMap map(hbm);
    for (std::uint64_t address = 0; address < hbm.size(); address += hbm.burst) {
      const DramLocation place = map.locate(address);
      ASSERT_TRUE(place.channel < 6 && place.bank < 16 && place.row < 3 && place.column < 16);
      ASSERT_EQ(map.address_of(place), address);
    }
  }
}

TEST(DramAddressMap, TheStackPresetHasDramsim3sBits) {
  const DramLocation place = {.channel = 5, .bank = 4 * 2 + 3, .column = 17, .row = 12345};
  EXPECT_EQ(DramAddressMap(hbm_of("hbm2-stack"))
                .locate(12345ULL << 18 | 2 << 16 | 3 << 14 | 5 << 11 | 17 << 6),
            place);
}

}  // namespace
}  // namespace tvp
