#include "models/memory/dram/config_rules.h"

#include <algorithm>

#include "models/memory/dram/address_map.h"
#include "support/input_error.h"

namespace tvp {
namespace {

class Rules {
 public:
  std::vector<Contradiction> broken;

  // `keys` go without their "hbm.".
  template <class... Args>
  void need(bool holds, std::vector<std::string> keys, fmt::format_string<Args...> format,
            Args&&... args) {
    if (holds) return;
    for (std::string& key : keys) key.insert(0, "hbm.");
    broken.push_back({keys, fmt::format(format, std::forward<Args>(args)...)});
  }
};

void check_geometry(const HbmConfig& config, Rules& rules) {
  const std::uint64_t word = word_bytes_of(config.ecc);
  rules.need(config.page % config.burst == 0, {"page", "burst"},
             "hbm.page must be a multiple of hbm.burst");
  rules.need(config.burst % word == 0, {"burst", "ecc"},
             "hbm.burst must be a multiple of a word, which has {} bytes", word);
  rules.need(
      config.ecc != Ecc::kInline || config.page % (config.burst * (kBurstsPerCheck + 1)) == 0,
      {"page", "burst", "ecc"}, "inline ECC needs a page of a multiple of {} bursts",
      kBurstsPerCheck + 1);
  rules.need(config.height % 4 == 0, {"height"}, "hbm.height takes 4 or 8");
  rules.need(config.banks() * config.pseudo_channels <= 64,
             {"bank_groups", "group_banks", "height", "pseudo_channels"},
             "a channel has {} banks, and may have at most 64",
             config.banks() * config.pseudo_channels);
  if (!rules.broken.empty()) return;
  try {
    static_cast<void>(DramAddressMap(config));
  } catch (const InputError& error) {
    rules.need(false, {"address_map"}, "hbm.address_map: {}", error.what());
  }
}

void check_timing(const HbmConfig& config, Rules& rules) {
  const DramTiming& t = config.timing;
  const auto at_least = [&](const std::string& key, Cycles value, Cycles least,
                            std::string_view why, std::vector<std::string> others) {
    others.push_back(key);
    for (std::string& other : others) other.insert(0, "timing.");
    rules.need(value >= least, others, "hbm.timing.{} is {}, and must be at least {}: {}", key,
               value, least, why);
  };
  at_least("trc", t.rc, t.ras + t.rp, "tras + trp", {"tras", "trp"});
  at_least("tras", t.ras, std::max(t.rcd_rd, t.rcd_wr), "trcdrd and trcdwr", {"trcdrd", "trcdwr"});
  at_least("tccd_l", t.ccd_l, t.ccd_s, "tccd_s", {"tccd_s"});
  at_least("trrd_l", t.rrd_l, t.rrd_s, "trrd_s", {"trrd_s"});
  at_least("twtr_l", t.wtr_l, t.wtr_s, "twtr_s", {"twtr_s"});
  at_least("trtw", t.rtw, std::max(t.rl + kBurstClocks, t.wl) - t.wl,
           "rl + 2 - wl, or a write's data would meet a read's", {"rl", "wl"});

  // Around each refresh: a row's whole life, with the longest waits for the other banks.
  const Cycles closing = std::max(t.rc, std::max(t.rtp, t.wl + kBurstClocks + t.wr) + t.rp);
  const Cycles opening = std::max({t.faw, t.rrd_l, t.rrefd}) + t.act_clocks;
  const Cycles access = std::max({t.ras, t.rtw, t.wl + kBurstClocks + t.wtr_l, t.ccd_l, t.ccd_r});
  const Cycles taken =
      config.controller.refresh == RefreshPolicy::kPerBank
          ? t.rfc_sb + config.banks() * (std::max(closing, opening) + t.ppd + t.act_clocks)
          : t.rfc + closing + opening + config.banks() * std::max<Cycles>(t.ppd, 2);
  at_least("trefi", t.refi, taken + access, "refresh would leave no time for an access",
           {"trfc", "trfcsb", "trc", "twr", "tfaw"});
}

}  // namespace

std::vector<Contradiction> contradictions_in(const HbmConfig& config) {
  Rules rules;
  check_geometry(config, rules);
  check_timing(config, rules);
  return rules.broken;
}

}  // namespace tvp
