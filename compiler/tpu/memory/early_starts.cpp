#include "compiler/tpu/memory/early_starts.h"

#include <map>

namespace tvp {
namespace {

// Weights are gathered beside this many products before their own. Any sooner would only take
// memory.
constexpr std::size_t kProductsAhead = 2;

// The regions that a walk through the kernels has passed, and those that it is in.
class RegionTracker {
 public:
  void pass(const Kernel& kernel) {
    const int position = static_cast<int>(closed_at_.size());
    closed_at_.push_back(position);
    if (kernel.opens_region()) open_.push_back({position, position});
    if (kernel.is<kernel::Else>()) open_.back().latest_edge = position;
    if (!kernel.is<kernel::End>()) return;
    std::fill(closed_at_.begin() + open_.back().first, closed_at_.end(), position);
    open_.pop_back();
  }

  // The first position from this one on that lies in the walk's own region.
  int in_own_region(int position) const {
    return std::max(position < 0 ? -1 : closed_at_[position],
                    open_.empty() ? -1 : open_.back().latest_edge);
  }

 private:
  struct Open {
    int first, latest_edge;
  };
  std::vector<Open> open_;
  std::vector<int> closed_at_;  // by position: the end of the outermost closed region around it
};

Groups without_ranks(Groups groups) {
  for (std::vector<int>& group : groups) std::ranges::sort(group);
  std::ranges::sort(groups);
  return groups;
}

// Past the edge of a region, only the run knows which collective came before.
std::vector<int> find_guards(const KernelProgram& program, const std::vector<int>& order) {
  std::vector<Groups> members;
  for (const Groups& groups : program.groupings) members.push_back(without_ranks(groups));
  std::vector<int> guards(order.size(), Starts::kHandshake);
  std::map<Groups, int> previous;
  int first_guard = Starts::kLaunch;
  for (const int position : order) {
    const Kernel& kernel = program.kernels[position];
    if (kernel.opens_region() || kernel.is<kernel::Else, kernel::End>()) {
      previous.clear();
      first_guard = Starts::kHandshake;
    }
    const auto* collective = kernel.as<kernel::Collective>();
    if (collective == nullptr || collective->kind == CollectiveKind::kPermute) continue;
    int& latest = previous.try_emplace(members[collective->grouping], first_guard).first->second;
    guards[position] = std::exchange(latest, position);
  }
  return guards;
}

}  // namespace

Starts plan_starts(const KernelProgram& program) {
  const std::vector<Kernel>& kernels = program.kernels;
  RegionTracker regions;
  std::vector<int> written_after(program.arrays.size(), -1), products;
  Starts starts;
  for (int position = 0; position < std::ssize(kernels); ++position) {
    const Kernel& kernel = kernels[position];
    int after = position - 1;
    if (kernel.is<kernel::Lookup, kernel::Collective>()) {
      after = -1;
      for (const KernelOperand& operand : kernel.operands) {
        if (operand.is_loaded()) after = std::max(after, written_after[operand.array]);
      }
      const bool gathers_weight = kernel.is<kernel::Collective>() && after < 0 &&
                                  program.arrays[kernel.operands[0].array].is_written_by_host();
      if (gathers_weight && products.size() >= kProductsAhead)
        after = products[products.size() - kProductsAhead] - 1;
      after = regions.in_own_region(after);
    }
    regions.pass(kernel);
    starts.after.push_back(after);
    if (kernel.has_product()) products.push_back(position);
    // A lookup is under way from its start on, so what it feeds can be queued right behind it.
    for (const KernelOperand& operand : kernel.operands) {
      if (operand.use == Use::kStore)
        written_after[operand.array] = kernel.is<kernel::Lookup>() ? after : position;
    }
  }
  starts.order = all_axes(static_cast<int>(kernels.size()));
  std::ranges::stable_sort(starts.order, {}, [&](int position) {
    const Kernel& kernel = kernels[position];
    return std::pair(starts.after[position], kernel.is<kernel::Lookup>()       ? 0
                                             : kernel.is<kernel::Collective>() ? 1
                                                                               : 2);
  });
  starts.guard = find_guards(program, starts.order);
  return starts;
}

}  // namespace tvp
