#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <ranges>

#include "models/gpu/ptx/routine.h"
#include "support/input_error.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kMostLiveAcrossBlocks = 30'000'000;
// For the values on their way to and from the frame.
constexpr std::uint64_t kRegistersForSpilling = 4;

using Numbers = std::vector<std::uint32_t>;

template <class Visit>
void for_each_virtual(const std::vector<Row>& rows, Visit visit) {
  for (const Row row : rows) {
    if (is_virtual(row)) visit(row - kFirstVirtualRow);
  }
}

// The values that are live at the end of each block, found by walking back from each use.
std::vector<Numbers> live_out_of(const Routine& routine) {
  const std::size_t blocks = routine.blocks.size(), values = routine.is_predicate.size();
  std::vector<Numbers> before(blocks), users(values), killers(values), live_out(blocks);
  for (std::uint32_t block = 0; block < blocks; ++block) {
    for (const std::uint32_t next : routine.successors(block)) before[next].push_back(block);
    const auto has = [block](const Numbers& list) { return !list.empty() && list.back() == block; };
    for (const Instruction& instruction : routine.blocks[block]) {
      for_each_virtual(instruction.reads, [&](std::uint32_t value) {
        if (!has(killers[value]) && !has(users[value])) users[value].push_back(block);
      });
      for_each_virtual(instruction.writes, [&](std::uint32_t value) {
        if (!instruction.is_guarded && !has(killers[value])) killers[value].push_back(block);
      });
    }
  }
  Numbers killed(blocks, kNowhere), reached(blocks, kNowhere);
  std::size_t total = 0;
  for (std::uint32_t value = 0; value < values; ++value) {
    for (const std::uint32_t block : killers[value]) killed[block] = value;
    for (Numbers& open = users[value]; !open.empty();) {
      const std::uint32_t block = open.back();
      open.pop_back();
      for (const std::uint32_t earlier : before[block]) {
        if (std::exchange(reached[earlier], value) == value) continue;
        require(++total <= kMostLiveAcrossBlocks, "too many values are live across its branches");
        live_out[earlier].push_back(value);
        if (killed[earlier] != value) open.push_back(earlier);
      }
    }
  }
  return live_out;
}

struct LiveSet {
  std::set<std::uint32_t> values;
  std::uint64_t registers = 0;  // those that are no predicates
};

// Calls visit(block, index, live after it) for each instruction, and with kNowhere for what is live
// at the start of each block.
template <class Visit>
void walk_backwards(const Routine& routine, Visit visit) {
  const std::vector<Numbers> live_out = live_out_of(routine);
  for (std::size_t block = 0; block < routine.blocks.size(); ++block) {
    LiveSet live;
    const auto add = [&](std::uint32_t value) {
      live.registers += live.values.insert(value).second && !routine.is_predicate[value] ? 1 : 0;
    };
    std::ranges::for_each(live_out[block], add);
    for (std::size_t i = routine.blocks[block].size(); i-- > 0;) {
      const Instruction& instruction = routine.blocks[block][i];
      visit(block, i, live);
      for_each_virtual(instruction.writes, [&](std::uint32_t value) {
        if (!instruction.is_guarded && live.values.erase(value) > 0 && !routine.is_predicate[value])
          --live.registers;
      });
      for_each_virtual(instruction.reads, add);
    }
    visit(block, kNowhere, live);
  }
}

// Uses count eightfold for each loop around them, and a short life is not worth ending.
std::vector<double> spill_costs(const Routine& routine) {
  std::vector<int> entered(routine.blocks.size() + 1);
  for (std::uint32_t block = 0; block < routine.blocks.size(); ++block) {
    for (const std::uint32_t next : routine.successors(block)) {
      if (next > block) continue;
      ++entered[next];
      --entered[block + 1];
    }
  }
  std::vector<double> costs(routine.is_predicate.size()), first(costs.size()), last(costs.size());
  double position = 0;
  int depth = 0;
  for (std::size_t block = 0; block < routine.blocks.size(); ++block) {
    depth += entered[block];
    for (const Instruction& instruction : routine.blocks[block]) {
      ++position;
      for (const std::vector<Row>* rows : {&instruction.reads, &instruction.writes}) {
        for_each_virtual(*rows, [&](std::uint32_t value) {
          if (costs[value] == 0) first[value] = position;
          last[value] = position;
          costs[value] += std::ldexp(1.0, 3 * std::min(depth, 8));
        });
      }
    }
  }
  for (std::size_t value = 0; value < costs.size(); ++value)
    costs[value] /= last[value] - first[value] + 1;
  return costs;
}

std::map<std::uint32_t, std::uint64_t> choose_spills(Routine& routine, std::uint64_t limit,
                                                     bool may_recur) {
  const std::vector<double> costs = spill_costs(routine);
  if (pressure_of(routine).most > limit) limit -= std::min(limit - 1, kRegistersForSpilling);
  std::map<std::uint32_t, std::uint64_t> offsets;
  const auto take = [&](std::uint32_t value) {
    if (offsets.emplace(value, round_up(routine.frame_bytes, 4)).second)
      routine.frame_bytes = offsets[value] + 4;
  };
  walk_backwards(routine, [&](std::size_t block, std::size_t i, LiveSet& live) {
    if (i == kNowhere) return;
    if (may_recur && routine.blocks[block][i].kind == Kind::kCall)
      std::ranges::for_each(live.values, take);
    if (live.registers <= limit) return;
    std::vector<std::pair<double, std::uint32_t>> held;
    for (const std::uint32_t value : live.values) {
      if (!routine.is_predicate[value])
        held.emplace_back(offsets.contains(value) ? -1 : costs[value], value);
    }
    std::ranges::sort(held, std::greater());
    for (const auto& [cost, value] : std::span(held).subspan(limit)) {
      take(value);
      live.registers -= live.values.erase(value);
    }
  });
  return offsets;
}

}  // namespace

Pressure pressure_of(const Routine& routine) {
  Pressure pressure;
  walk_backwards(routine, [&](std::size_t block, std::size_t i, const LiveSet& live) {
    pressure.most = std::max(pressure.most, live.registers);
    if (i != kNowhere && routine.blocks[block][i].kind == Kind::kCall)
      pressure.at_calls = std::max(pressure.at_calls, live.registers);
  });
  return pressure;
}

std::uint64_t spill(Routine& routine, std::uint64_t limit, bool may_recur, Linkage& linkage) {
  const std::map<std::uint32_t, std::uint64_t> offsets = choose_spills(routine, limit, may_recur);
  for (BasicBlock& block : routine.blocks) {
    for (Instruction& instruction : std::exchange(block, {})) {
      BasicBlock stores;
      const auto move = [&](Row& row, bool loads, bool stores_it) {
        if (!is_virtual(row) || !offsets.contains(row - kFirstVirtualRow)) return;
        Instruction access;
        access.space = Space::kLocal;
        access.bytes = 4;
        access.offset = offsets.at(row - kFirstVirtualRow);
        access.line = instruction.line;
        access.text = instruction.text;
        access.reads = {kStackRow, linkage.literal(0)};
        row = routine.new_row(routine.is_predicate[row - kFirstVirtualRow]);
        if (loads) {
          block.push_back(access);
          block.back().kind = Kind::kLoad;
          block.back().writes = {row};
        }
        access.kind = Kind::kStore;
        access.reads.push_back(row);
        if (stores_it) stores.push_back(access);
      };
      for (Row& row : instruction.reads) move(row, true, false);
      for (Row& row : instruction.writes) move(row, instruction.is_guarded, true);
      block.push_back(std::move(instruction));
      std::ranges::move(stores, std::back_inserter(block));
    }
  }
  return offsets.size();
}

// A linear scan. A result that nothing reads goes to the sink.
Row allocate_rows(Routine& routine, Row first) {
  std::vector<std::uint64_t> starts = {0};
  for (const BasicBlock& block : routine.blocks)
    starts.push_back(starts.back() + 2 * block.size() + 2);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> lives(routine.is_predicate.size(),
                                                             {kNever, 0});
  std::vector<Row*> unread;
  walk_backwards(routine, [&](std::size_t block, std::size_t i, const LiveSet& live) {
    const auto cover = [&](std::uint32_t value, std::uint64_t position) {
      lives[value] = {std::min(lives[value].first, position),
                      std::max(lives[value].second, position)};
    };
    if (i == kNowhere || i + 1 == routine.blocks[block].size()) {
      for (const std::uint32_t value : live.values)
        cover(value, i == kNowhere ? starts[block] : starts[block + 1] - 1);
    }
    if (i == kNowhere) return;
    Instruction& instruction = routine.blocks[block][i];
    for_each_virtual(instruction.reads,
                     [&](std::uint32_t value) { cover(value, starts[block] + 2 * i + 1); });
    for (Row& row : instruction.writes) {
      if (!is_virtual(row)) continue;
      live.values.contains(row - kFirstVirtualRow)
          ? cover(row - kFirstVirtualRow, starts[block] + 2 * i + 2)
          : unread.push_back(&row);
    }
  });
  for (Row* row : unread) *row = kSinkRow;

  Numbers order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t value) { return lives[value].first; });
  std::vector<Row> rows(lives.size());
  using Held = std::pair<std::uint64_t, Row>;  // until when
  std::priority_queue<Held, std::vector<Held>, std::greater<>> held;
  for (const std::uint32_t value : order) {
    if (lives[value].first == kNever) break;
    const bool reuses = !held.empty() && held.top().first < lives[value].first;
    rows[value] = reuses ? held.top().second : first++;
    if (reuses) held.pop();
    held.emplace(lives[value].second, rows[value]);
  }
  for (Instruction& instruction : routine.blocks | std::views::join) {
    for (std::vector<Row>* list : {&instruction.reads, &instruction.writes}) {
      for (Row& row : *list) row = is_virtual(row) ? rows[row - kFirstVirtualRow] : row;
    }
  }
  return first;
}

}  // namespace tvp::gpu
