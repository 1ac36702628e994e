#include "compiler/tpu/emit/insert_waits.h"

#include <set>

#include "compiler/tpu/emit/tile_waits.h"
#include "models/isa/address_map.h"
#include "models/isa/registers.h"

namespace tvp {
namespace {

constexpr int kFenceFlag = isa::kSyncQueue;

class WaitInserter {
 public:
  explicit WaitInserter(task::TaskProgram& program) : program_(program) {}

  void run() {
    // With loops and branches, only the run knows how many fences there have been.
    int drains = 0;
    task::for_each<task::Drain>(program_.body, [&](const task::Drain&) { ++drains; });
    if (drains > 1) {
      fences_before_ = Expr::variable(program_.variable_count++);
      program_.body.insert(program_.body.begin(), {task::Declare{fences_before_, 0}});
    }
    task::for_each_statement(program_.body, [&](task::Statement& statement) {
      if (auto* task = std::get_if<task::Task>(&statement.kind)) add_waits(*task);
      if (std::holds_alternative<task::Drain>(statement.kind)) statement.kind = drain();
    });
  }

 private:
  task::Wait all_fences() const {
    return {kFenceFlag, 1, fences_before_ + program_.cores * fences_};
  }

  void add_waits(task::Task& task) {
    insert_tile_waits(task.body, program_);
    std::set<task::Queues> writers;
    task::for_each<task::Push>(task.body, [&](task::Push& push) {
      for (const int earlier : push.after) {
        const auto done = unfinished_.find(earlier);
        if (done == unfinished_.end()) continue;
        for (task::Draft& draft : push.drafts) draft.wait(done->second);
      }
      for (const task::Access& access : push.accesses) {
        if (access.writes && program_.buffers[access.buffer].kind == task::Buffer::Kind::kArray)
          writers.insert(push.queues);
      }
    });
    const std::optional<task::Wait>& done = program_.tasks[task.number].done;
    if (!done) task.body.push_back({fence(writers)});
    unfinished_.emplace(task.number, done ? *done : all_fences());
  }

  // Every other command of a task feeds one that writes an array, and so has completed before it.
  task::Push fence(const std::set<task::Queues>& writers) {
    task::Draft draft(isa::CommandKind::kSync, sizeof(isa::Header), false);
    // Without this wait, a core with no tiles could count twice before another has counted once.
    if (program_.cores > 1) draft.wait(all_fences());
    for (const task::Queues queues : writers)
      draft.wait({queues.first, queues.count, program_.issued.at(queues)});
    draft.header().signal = {kFenceFlag, isa::kEveryCore, 0, 1};
    ++fences_;
    return {{isa::kSyncQueue}, {std::move(draft)}};
  }

  task::Scope drain() {
    std::map<int, Expr> latest;  // by flag
    for (const auto& [number, done] : std::exchange(unfinished_, {})) {
      for (int flag = done.flag; flag < done.flag + done.span; ++flag)
        latest[flag] = done.threshold;
    }
    task::Scope stalls;
    for (const auto& [flag, threshold] : latest)
      stalls.body.push_back({task::Store{
          isa::kSyncFlags + isa::kFlagWait.offset + flag * isa::kFlagWait.stride, threshold}});
    if (fences_before_.is_variable() && fences_ > 0)
      stalls.body.push_back({task::Assign{fences_before_, all_fences().threshold}});
    fences_ = 0;
    return stalls;
  }

  task::TaskProgram& program_;
  Expr fences_before_ = 0;                // flag 0 at the last drain
  std::int64_t fences_ = 0;               // on each core, since then
  std::map<int, task::Wait> unfinished_;  // the tasks since then, and how to wait for each
};

}  // namespace

void insert_waits(task::TaskProgram& program) { WaitInserter(program).run(); }

}  // namespace tvp
