#pragma once

#include <array>
#include <string_view>

#include "support/arithmetic.h"

namespace tvp {

// kRda and kWra close their bank afterwards. kRef refreshes all banks, and kRefSb a single one.
enum class DramOp : std::uint8_t { kAct, kPre, kRef, kRefSb, kRd, kRda, kWr, kWra };
inline constexpr std::array<std::string_view, 8> kDramOpNames = {"ACT", "PRE", "REF", "REFSB",
                                                                 "RD",  "RDA", "WR",  "WRA"};

constexpr bool is_column_op(DramOp op) { return op >= DramOp::kRd; }

struct DramCommand {
  Cycles clock;  // its first
  DramOp op;
  std::uint32_t pseudo = 0;
  std::uint32_t bank = 0;
  std::uint64_t row = 0;
};

// Sees the command buses of one channel.
class CommandWatcher {
 public:
  virtual ~CommandWatcher() = default;
  virtual void on_command(const DramCommand& command) = 0;
  // So many whole refresh intervals pass with their refreshes and nothing else.
  virtual void on_idle_intervals(std::uint64_t count) = 0;
};

}  // namespace tvp
