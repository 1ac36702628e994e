#include "models/gpu/sm/paths.h"

#include <algorithm>
#include <utility>

namespace tvp::gpu {

void Paths::start(Mask lanes, bool has_thread_pcs) {
  paths_.assign(1, {0, lanes});
  joins_.clear();
  join_pc_ = kNowhere;
  alive_ = lanes;
  has_thread_pcs_ = has_thread_pcs;
  patience_used = 0;
}

Paths::Path Paths::waiting_at_join() const {
  for (const Join& join : joins_) {
    if (join.arrived != 0) return {join.pc, join.arrived};
  }
  const auto other = std::find_if(paths_.begin(), paths_.end() - 1,
                                  [](const Path& path) { return path.wait == Wait::kNone; });
  return other == paths_.end() - 1 ? Path{0, 0} : *other;
}

// It takes the current path's place as its parent's child.
int Paths::open_join(std::uint32_t pc, bool is_call) {
  auto free = std::ranges::find(joins_, 0, &Join::children);
  if (free == joins_.end()) free = joins_.emplace(free);
  *free = {pc, current().join, is_call, 1};
  return static_cast<int>(free - joins_.begin());
}

void Paths::replace_current(std::span<const Path> parts, int join) {
  paths_.pop_back();
  for (const Path& part : parts) paths_.push_back({part.pc, part.lanes, join});
  if (join != kNoJoin) joins_[join].children += static_cast<int>(parts.size()) - 1;
  settle();
}

void Paths::branch(std::span<const Path> parts, std::uint32_t rejoin) {
  const bool needs_join = parts.size() > 1 && rejoin != kNowhere && rejoin != join_pc_;
  replace_current(parts, needs_join ? open_join(rejoin, false) : current().join);
}

void Paths::call(std::span<const Path> parts) {
  replace_current(parts, open_join(current().pc + 1, true));
}

void Paths::return_from_call() {
  end_current(true);
  settle();
}

void Paths::exit(Mask lanes) {
  alive_ &= ~lanes;
  current().lanes &= ~lanes;
  ++current().pc;
  if (current().lanes == 0) end_current(false);
  // Whoever waited for these lanes looks again.
  for (Path& path : paths_) path.wait = path.wait == Wait::kExchange ? Wait::kNone : path.wait;
  settle();
}

void Paths::end_current(bool arrives) {
  int at = current().join;
  if (arrives) joins_[at].arrived |= current().lanes;
  paths_.pop_back();

  for (; at != kNoJoin && --joins_[at].children == 0; at = joins_[at].parent) {
    Join& join = joins_[at];
    if (join.arrived == alive_) patience_used = 0;
    if (join.arrived != 0)
      return paths_.push_back({join.pc, std::exchange(join.arrived, 0), join.parent});
  }
}

void Paths::part_from(Mask lanes) {
  for (std::size_t i = paths_.size(); i-- > 0;) {
    const Path path = paths_[i];
    if ((path.lanes & lanes) == 0 || (path.lanes & ~lanes) == 0) continue;
    paths_[i].lanes &= lanes;
    paths_.insert(paths_.begin() + static_cast<std::ptrdiff_t>(i),
                  {path.pc, path.lanes & ~lanes, path.join, Wait::kExchange});
    if (path.join != kNoJoin) ++joins_[path.join].children;
  }
}

void Paths::wait(Wait reason) {
  current().wait = reason;
  settle();
}

void Paths::resume(Mask lanes) {
  for (Path& path : paths_) {
    if ((path.lanes & lanes) != 0) path = {path.pc + 1, path.lanes, path.join};
  }
  settle();
}

void Paths::yield() {
  patience_used = 0;
  std::rotate(paths_.begin(), paths_.end() - 1, paths_.end());
  release_joins();
  settle();
}

bool Paths::release_joins() {
  const std::size_t before = paths_.size();
  for (Join& join : joins_) {
    if (join.arrived == 0) continue;
    paths_.push_back({join.pc, std::exchange(join.arrived, 0), join.parent});
    if (join.parent != kNoJoin) ++joins_[join.parent].children;
  }
  return paths_.size() > before;
}

// Brings a path that can run to the end, with all lanes that are at the same place.
void Paths::regroup() {
  const auto runs = [](const Path& path) { return path.wait == Wait::kNone; };
  if (std::ranges::none_of(paths_, runs) && !release_joins()) return;
  const auto chosen = std::find_if(paths_.rbegin(), paths_.rend(), runs).base();
  std::rotate(chosen - 1, chosen, paths_.end());
  for (std::size_t i = paths_.size() - 1; i-- > 0;) {
    if (!runs(paths_[i]) || paths_[i].pc != current().pc || paths_[i].join != current().join)
      continue;
    current().lanes |= paths_[i].lanes;
    if (current().join != kNoJoin) --joins_[current().join].children;
    paths_.erase(paths_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

void Paths::settle() {
  while (!paths_.empty()) {
    if (has_thread_pcs_ && (paths_.size() > 1 || current().wait != Wait::kNone)) regroup();
    const int join = current().join;
    join_pc_ = join == kNoJoin || joins_[join].is_call ? kNowhere : joins_[join].pc;
    if (current().pc != join_pc_) return;
    end_current(true);
  }
}

}  // namespace tvp::gpu
