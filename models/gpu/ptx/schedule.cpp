#include <algorithm>
#include <span>

#include "models/gpu/ptx/routine.h"

namespace tvp::gpu {
namespace {

// How far ahead an instruction may be taken from, and the registers that this may cost.
constexpr std::size_t kReach = 96;
constexpr int kRegistersForHoisting = 16;
constexpr std::uint64_t kLongestStall = 15;

// The stack pointer moves only right around a call, so that spills find their frame.
bool stays_in_place(const Instruction& instruction) {
  return std::ranges::count(instruction.writes, kStackRow) > 0 ||
         instruction.kind > Kind::kExchange || instruction.kind == Kind::kAsyncCopy ||
         (instruction.kind == Kind::kSpecial && instruction.special >= Special::kActiveMask);
}

class ListScheduler {
 public:
  explicit ListScheduler(std::span<Instruction> code) : code_(code), nodes_(code.size()) {
    for (std::size_t i = 0; i < code.size(); ++i) add_dependences(i);
    for (const auto& [row, use] : uses_) close(row, use);
  }

  void reorder() {
    std::vector<Instruction> sorted;
    for (std::size_t lowest = 0; lowest < code_.size();) {
      const std::size_t chosen = choose(lowest);
      Node& node = nodes_[chosen];
      now_ = std::max(now_, node.earliest);
      for (const auto& [next, delay] : node.followers) {
        nodes_[next].earliest = std::max(nodes_[next].earliest, now_ + delay);
        --nodes_[next].waits_for;
      }
      now_ += code_[chosen].timing.slots;
      node.is_done = true;
      hoisted_ += node.new_rows;
      sorted.push_back(std::move(code_[chosen]));
      for (; lowest < code_.size() && nodes_[lowest].is_done; ++lowest)
        hoisted_ -= nodes_[lowest].new_rows;
    }
    std::ranges::move(sorted, code_.begin());
  }

 private:
  struct Node {
    std::vector<std::pair<std::size_t, Cycles>> followers;
    int waits_for = 0;
    int new_rows = 0;  // that it makes live, less those that it is the last to read
    Cycles earliest = 0;
    bool is_done = false;
  };

  // Of a row or a memory, since it was last written.
  struct Use {
    std::optional<std::size_t> writer;
    std::vector<std::size_t> readers;
  };

  void order(std::size_t first, std::size_t then, Cycles delay) {
    if (first == then) return;
    nodes_[first].followers.emplace_back(then, delay);
    ++nodes_[then].waits_for;
  }

  void read(Use& use, std::size_t i, bool takes_result) {
    if (use.writer) order(*use.writer, i, takes_result ? code_[*use.writer].timing.latency : 0);
    use.readers.push_back(i);
  }

  void write(Use& use, std::size_t i) {
    if (use.writer) order(*use.writer, i, 0);
    for (const std::size_t reader : use.readers) order(reader, i, 0);
    use = {i, {}};
  }

  void close(Row row, const Use& use) {
    if (is_virtual(row) && use.writer && !use.readers.empty())
      --nodes_[use.readers.back()].new_rows;
  }

  void add_dependences(std::size_t i) {
    const Instruction& instruction = code_[i];
    for (const Row row : instruction.reads) {
      if (!is_constant(row)) read(uses_[row], i, true);
    }
    for (const Row row : instruction.writes) {
      Use& use = uses_[row];
      if (use.writer || use.readers.empty()) ++nodes_[i].new_rows;
      close(row, use);
      write(use, i);
    }
    const bool is_ordered = instruction.kind == Kind::kAtomic ||
                            instruction.kind == Kind::kExchange ||
                            instruction.caching == Caching::kOrdered;
    for (const Space space : {Space::kGlobal, Space::kShared, Space::kLocal}) {
      Use& use = memories_.at(static_cast<std::size_t>(space));
      const bool is_here = instruction.space == space || instruction.space == Space::kGeneric;
      if (is_ordered || (is_here && instruction.is_store())) {
        write(use, i);
      } else if (is_here && instruction.is_load() && instruction.caching != Caching::kReadOnly) {
        read(use, i, false);
      }
    }
  }

  // A load that can start, or else the first that can, or else the one that can start soonest.
  std::size_t choose(std::size_t lowest) const {
    std::size_t best = lowest;
    for (std::size_t i = lowest; i < std::min(lowest + kReach, code_.size()); ++i) {
      const Node& node = nodes_[i];
      if (node.is_done || node.waits_for > 0) continue;
      if (i > lowest && node.new_rows > 0 && hoisted_ + node.new_rows > kRegistersForHoisting)
        continue;
      if (node.earliest <= now_ && code_[i].is_load()) return i;
      if (std::max(node.earliest, now_) < std::max(nodes_[best].earliest, now_)) best = i;
    }
    return best;
  }

  std::span<Instruction> code_;
  std::vector<Node> nodes_;
  std::unordered_map<Row, Use> uses_;
  std::array<Use, kSpaceNames.size()> memories_;
  Cycles now_ = 0;
  int hoisted_ = 0;
};

}  // namespace

void schedule(Routine& routine) {
  for (BasicBlock& block : routine.blocks) {
    for (auto first = block.begin(); first != block.end();) {
      const auto last = std::find_if(first, block.end(), stays_in_place);
      ListScheduler({first, last}).reorder();
      first = last == block.end() ? last : last + 1;
    }
  }
}

// The wait is as long as it would be if the warp had the scheduler to itself.
void encode_stalls(BasicBlock& block) {
  std::unordered_map<Row, Cycles> ready;
  std::array<Cycles, static_cast<std::size_t>(Pipe::kCount)> free = {};
  Cycles issued = 0;
  for (Instruction& instruction : block) {
    const Timing timing = instruction.timing;
    Cycles& pipe_free = free.at(static_cast<std::size_t>(timing.pipe));
    Cycles operands = 0;
    for (const Row row : instruction.reads) operands = std::max(operands, ready[row]);
    Cycles start = std::max(issued + 1, pipe_free);
    if (timing.slots > 0 && operands > start)
      instruction.timing.stall =
          static_cast<std::uint8_t>(std::min(operands - issued, kLongestStall));
    start = std::max(start, operands);
    for (const Row row : instruction.writes)
      ready[row] = timing.slots == 0               ? operands
                   : timing.pipe <= Pipe::kInteger ? start + timing.latency
                                                   : 0;
    if (timing.slots == 0) continue;
    pipe_free = start + timing.ticks / kTicksPerCycle;
    issued = start;
  }
}

}  // namespace tvp::gpu
