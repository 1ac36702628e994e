#include <algorithm>
#include <ranges>

#include "models/gpu/ptx/routine.h"

namespace tvp::gpu {
namespace {

using Graph = std::vector<std::vector<std::uint32_t>>;

// The instruction that runs first from each block on.
std::vector<const Instruction*> first_instructions(const Routine& routine) {
  std::vector<const Instruction*> firsts(routine.blocks.size() + 1);
  for (std::size_t block = routine.blocks.size(); block-- > 0;)
    firsts[block] = routine.blocks[block].empty() ? firsts[block + 1] : &routine.blocks[block][0];
  return firsts;
}

// Appends the nodes that `root` reaches and that are not `seen` yet, each after those below it.
void walk(const Graph& graph, std::uint32_t root, std::vector<bool>& seen,
          std::vector<std::uint32_t>& order) {
  std::vector<std::pair<std::uint32_t, std::size_t>> path = {{root, 0}};
  seen[root] = true;
  while (!path.empty()) {
    const std::uint32_t node = path.back().first;
    if (path.back().second == graph[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const std::uint32_t next = graph[node][path.back().second++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

// By Cooper, Harvey and Kennedy's iteration. Lanes that exit early are waited for nowhere, so such
// exits are no edges, but a loop that has no other way out is given one.
std::vector<std::uint32_t> post_dominators(const Routine& routine, Kind ending) {
  const auto end = static_cast<std::uint32_t>(routine.blocks.size());
  Graph after(end + 1), before(end + 1);
  for (std::uint32_t block = 0; block < end; ++block) {
    after[block] = routine.successors(block);
    if (after[block].empty() && routine.blocks[block].back().kind == ending) after[block] = {end};
    for (const std::uint32_t next : after[block]) before[next].push_back(block);
  }
  std::vector<bool> seen(end + 1);
  std::vector<std::uint32_t> order;
  walk(before, end, seen, order);
  order.pop_back();
  for (std::uint32_t block = end; block-- > 0;) {
    if (seen[block] || after[block].empty() || std::ranges::min(after[block]) > block) continue;
    after[block].push_back(end);
    walk(before, block, seen, order);
  }
  std::vector<std::size_t> rank(end + 1, order.size());
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;

  std::vector<std::uint32_t> dominators(end + 1, kNowhere);
  dominators[end] = end;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const std::uint32_t block : std::views::reverse(order)) {
      std::uint32_t common = kNowhere;
      for (std::uint32_t next : after[block]) {
        if (dominators[next] == kNowhere) continue;
        while (common != kNowhere && common != next) {
          std::uint32_t& lower = rank[common] < rank[next] ? common : next;
          lower = dominators[lower];
        }
        common = next;
      }
      has_changed = std::exchange(dominators[block], common) != common || has_changed;
    }
  }
  std::ranges::replace(dominators, end, kNowhere);
  return dominators;
}

}  // namespace

std::vector<std::uint32_t> Routine::successors(std::uint32_t block) const {
  if (blocks[block].empty() || blocks[block].back().kind < Kind::kBranch) return {block + 1};
  std::vector<std::uint32_t> next = blocks[block].back().targets;
  if (blocks[block].back().is_guarded) next.push_back(block + 1);
  return next;
}

void plan_reconvergence(Routine& routine, bool is_entry) {
  const std::vector<const Instruction*> firsts = first_instructions(routine);
  for (Instruction& branch : routine.blocks | std::views::join) {
    if (branch.kind != Kind::kBranch || branch.sources() > 0 || !branch.is_guarded) continue;
    const Instruction& target = *firsts[branch.targets[0]];
    if (target.kind != Kind::kExit || target.is_guarded) continue;
    branch.kind = Kind::kExit;
    branch.targets.clear();
  }
  const std::vector<std::uint32_t> dominators =
      post_dominators(routine, is_entry ? Kind::kExit : Kind::kReturn);
  for (std::size_t block = 0; block < routine.blocks.size(); ++block) {
    if (!routine.blocks[block].empty()) routine.blocks[block].back().rejoin = dominators[block];
  }
}

void propagate_constants(Routine& routine) {
  std::vector<std::uint32_t> writers(routine.is_predicate.size());
  for (const Instruction& instruction : routine.blocks | std::views::join) {
    for (const Row row : instruction.writes) {
      if (is_virtual(row)) ++writers[row - kFirstVirtualRow];
    }
  }
  std::vector<Row> constants(writers.size(), 0);
  const auto substitute = [&](Instruction& instruction) {
    for (Row& row : instruction.reads) {
      if (is_virtual(row) && constants[row - kFirstVirtualRow] != 0)
        row = constants[row - kFirstVirtualRow];
    }
  };
  for (Instruction& instruction : routine.blocks | std::views::join) {
    substitute(instruction);
    if (instruction.kind != Kind::kLanes || instruction.operation.opcode != Opcode::kMov ||
        instruction.is_guarded || !is_constant(instruction.reads[0]) ||
        !is_virtual(instruction.writes[0]) ||
        writers[instruction.writes[0] - kFirstVirtualRow] != 1)
      continue;
    constants[instruction.writes[0] - kFirstVirtualRow] = instruction.reads[0];
    instruction.kind = Kind::kNothing;
    instruction.reads = instruction.writes = {};
  }
  std::ranges::for_each(routine.blocks | std::views::join, substitute);
  for (BasicBlock& block : routine.blocks) {
    std::erase_if(block, [](const Instruction& instruction) {
      return instruction.kind == Kind::kNothing && instruction.statements == 0;
    });
  }
}

}  // namespace tvp::gpu
