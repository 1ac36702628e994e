#include "debug/hazards/shadow_memory.h"

#include <algorithm>

namespace tvp::debug {

ShadowMemory::Stretches::iterator ShadowMemory::split(std::uint64_t address) {
  const auto next = stretches_.upper_bound(address);
  const auto around = std::prev(next);
  return around->first == address ? around : stretches_.emplace_hint(next, address, around->second);
}

void ShadowMemory::merge(Stretches::iterator stretch) {
  if (stretch != stretches_.begin() && std::prev(stretch)->second == stretch->second)
    stretches_.erase(stretch);
}

void ShadowMemory::read(std::uint64_t first, std::uint64_t end, const Use& use,
                        const Visit& visit) {
  const auto stop = split(end);
  for (auto stretch = split(first); stretch != stop;) {
    visit(stretch->first, stretch->second);
    std::vector<Use>& readers = stretch->second.readers;
    const auto own = std::ranges::lower_bound(readers, use.actor, {}, &Use::actor);
    if (own == readers.end() || own->actor != use.actor) {
      readers.insert(own, use);
    } else if (use.step >= own->step) {
      *own = use;
    }
    merge(stretch++);
  }
  merge(stop);
}

void ShadowMemory::write(std::uint64_t first, std::uint64_t end, const Use& use,
                         const Visit& visit) {
  const auto stop = split(end);
  const auto start = split(first);
  for (auto stretch = start; stretch != stop; ++stretch) visit(stretch->first, stretch->second);
  stretches_.erase(std::next(start), stop);
  start->second.writer = use;
  start->second.readers.clear();
  merge(start);
  merge(stop);
}

}  // namespace tvp::debug
