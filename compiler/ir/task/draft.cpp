#include "compiler/ir/task/draft.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tvp::task {

Draft::Draft(isa::CommandKind kind, std::size_t bytes, bool is_live)
    : words_(ceil_div(kind == isa::CommandKind::kVector ? sizeof(isa::VectorCommand) : bytes, 8)) {
  header().kind = kind;
  header().flags = is_live ? isa::kLive : 0;
  header().bytes = static_cast<std::uint16_t>(bytes);
}

void Draft::wait(const Wait& wait) {
  if (wait.threshold.is(0)) return;
  const auto same = std::ranges::find(waits_, wait.flag, &Wait::flag);
  if (same == waits_.end()) return waits_.push_back(wait);
  same->threshold = larger(same->threshold, wait.threshold);
}

}  // namespace tvp::task
