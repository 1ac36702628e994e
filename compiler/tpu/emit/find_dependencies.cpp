#include "compiler/tpu/emit/find_dependencies.h"

#include <algorithm>
#include <limits>

namespace tvp {
namespace {

// Which tasks last used each address.
class AccessHistory {
 public:
  explicit AccessHistory(const task::TaskProgram& program) : program_(program) { forget(); }

  void forget() { ranges_ = {{0, {}}, {std::numeric_limits<std::uint64_t>::max(), {}}}; }

  void add_conflicts(const task::Access& access, std::vector<int>& tasks) {
    const auto [first, end] = ranges_of(access);
    for (auto range = first; range != end; ++range) {
      if (range->second.writer >= 0) keep_latest(tasks, range->second.writer);
      if (!access.writes) continue;
      for (const int reader : range->second.readers) keep_latest(tasks, reader);
    }
  }

  void record(const task::Access& access, int task) {
    const auto [first, end] = ranges_of(access);
    if (access.writes && first != end) {
      first->second = {task, {}};
      ranges_.erase(std::next(first), end);
    }
    for (auto range = first; !access.writes && range != end; ++range)
      keep_latest(range->second.readers, task);
  }

 private:
  struct Users {
    int writer = -1;
    std::vector<int> readers = {};  // since then
  };
  // By their first addresses. Each ends where the next starts.
  using Ranges = std::map<std::uint64_t, Users>;

  Ranges::iterator split_at(std::uint64_t address) {
    const auto holder = std::prev(ranges_.upper_bound(address));
    return ranges_.emplace(address, holder->second).first;
  }

  std::pair<Ranges::iterator, Ranges::iterator> ranges_of(const task::Access& access) {
    const task::Buffer& buffer = program_.buffers[access.buffer];
    return {split_at(buffer.address), split_at(buffer.address + buffer.bytes)};
  }

  void keep_latest(std::vector<int>& tasks, int task) const {
    const auto flag_of = [&](int one) {
      const std::optional<task::Wait>& done = program_.tasks[one].done;
      return done ? done->flag : -1;
    };
    const auto same = std::ranges::find(tasks, flag_of(task), flag_of);
    if (same == tasks.end()) return tasks.push_back(task);
    *same = std::max(*same, task);
  }

  const task::TaskProgram& program_;
  Ranges ranges_;
};

}  // namespace

void find_dependencies(task::TaskProgram& program) {
  AccessHistory history(program);
  task::for_each_statement(program.body, [&](task::Statement& statement) {
    if (std::holds_alternative<task::Drain>(statement.kind)) history.forget();
    auto* task = std::get_if<task::Task>(&statement.kind);
    if (task == nullptr) return;
    std::vector<task::Access> accesses;
    task::for_each<task::Push>(task->body, [&](task::Push& push) {
      for (const task::Access& access : push.accesses)
        history.add_conflicts(accesses.emplace_back(access), push.after);
      std::ranges::sort(push.after);
    });
    for (const task::Access& access : accesses) history.record(access, task->number);
  });
}

}  // namespace tvp
