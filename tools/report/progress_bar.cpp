#include "tools/report/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "runtime/report/table.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr int kWidth = 24;
constexpr std::size_t kLabelWidth = 32;
constexpr const char* kClearLine = "\r\033[K";

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_at_ > 0) std::cerr << kClearLine;
}

void ProgressBar::update(double share, const std::string& label) {
  const double now = watch_.seconds();
  if (!is_shown_ || now - drawn_at_ < kRedrawSeconds) return;
  drawn_at_ = now;
  share = std::clamp(share, 0.0, 1.0);
  const std::string left =
      share > 0.01 ? fmt::format("{:.0f} s left", now * (1 - share) / share) : "";
  std::cerr << fmt::format("{}[{:<{}}] {:3.0f}% {:>11}  {}", kClearLine,
                           std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth,
                           100 * share, left, printable(shortened(label, kLabelWidth)));
}

}  // namespace tvp
