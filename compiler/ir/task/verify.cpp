#include "compiler/ir/task/verify.h"

#include <set>

#include "support/match.h"

namespace tvp::task {
namespace {

class TaskVerifier {
 public:
  explicit TaskVerifier(const TaskProgram& program)
      : program_(program), is_declared_(program.variable_count) {}

  void check(const Block& block) {
    const std::size_t outer = declared_.size();
    for (const Statement& statement : block)
      match(statement.kind, [&](const auto& kind) { check(kind); });
    forget_from(outer);
  }

  int task() const { return task_; }

 private:
  void forget_from(std::size_t count) {
    for (; declared_.size() > count; declared_.pop_back()) is_declared_[declared_.back()] = false;
  }

  void use(const Expr& value) const {
    value.for_each_variable([&](std::int64_t number) {
      verify_that(number < program_.variable_count && is_declared_[number],
                  "s{} is not declared here", number);
    });
  }

  void declare(const Expr& variable) {
    verify_that(variable.is_variable() && variable.number() < program_.variable_count &&
                    !is_declared_[variable.number()],
                "{} cannot be declared here", to_string(variable));
    is_declared_[declared_.emplace_back(variable.number())] = true;
  }

  void check(const Declare& statement) {
    use(statement.value);
    declare(statement.variable);
  }
  void check(const Assign& assign) const {
    verify_that(assign.variable.is_variable(), "only a variable can be assigned to");
    use(assign.variable);
    use(assign.value);
  }
  void check(const Load& load) {
    use(load.address);
    declare(load.variable);
  }
  void check(const Store& store) const { use(store.value); }
  void check(const Scope& scope) { check(scope.body); }
  void check(const Drain& /*drain*/) {
    verify_that(task_ < 0, "a task cannot wait for itself to finish");
    has_open_tasks_ = false;
  }

  void check(const Turn& turn) {
    for (const int buffer : turn.buffers)
      verify_that(
          buffer_at(buffer).kind == Buffer::Kind::kDoubleTile && turned_.insert(buffer).second,
          "{} is no double buffer, or turns in two places", buffer_at(buffer).name);
  }

  // One that may run any number of times.
  void check_conditional(const Block& block) {
    const bool had_open_tasks = has_open_tasks_;
    const int tasks_before = tasks_seen_;
    check(block);
    verify_that(tasks_seen_ == tasks_before || !(had_open_tasks || has_open_tasks_),
                "tasks in a loop or a branch must lie between two drains");
  }
  void check(const For& loop) {
    use(loop.begin);
    use(loop.end);
    const std::size_t outer = declared_.size();
    declare(loop.index);
    check_conditional(loop.body);
    forget_from(outer);
  }
  void check(const If& branch) {
    use(branch.value);
    check_conditional(branch.if_zero);
    check_conditional(branch.otherwise);
  }

  void check(const Task& task) {
    verify_that(task_ < 0 && task.number == tasks_seen_++, "tasks nest, or are out of order");
    task_ = task.number;
    written_tiles_.clear();
    check(task.body);
    task_ = -1;
    has_open_tasks_ = true;
  }

  void check(const Push& push) {
    verify_that(std::ssize(push.drafts) == push.queues.count, "each queue needs one command");
    for (const Draft& draft : push.drafts) {
      verify_that(draft.waits().size() <= isa::kMaxWaits, "a command has {} waits",
                  draft.waits().size());
      for (const Wait& wait : draft.waits()) use(wait.threshold);
      for (const Draft::Patch& patch : draft.patches()) use(patch.value);
    }
    for (const int earlier : push.after)
      verify_that(earlier >= 0 && earlier < task_, "it needs task {}, which is not earlier",
                  earlier);
    verify_that(task_ >= 0 || push.accesses.empty(), "only a task can use buffers");
    for (const Access& access : push.accesses) {
      if (access.writes) written_tiles_.insert(access.buffer);
    }
    for (const Access& access : push.accesses) {
      const Buffer& buffer = buffer_at(access.buffer);
      if (buffer.kind == Buffer::Kind::kArray) continue;
      verify_that(push.is_counted, "a command that uses a tile must be counted");
      verify_that(buffer.kind == Buffer::Kind::kTile || written_tiles_.contains(access.buffer),
                  "{} is read before it is written", buffer.name);
      verify_that(buffer.kind != Buffer::Kind::kDoubleTile || turned_.contains(access.buffer),
                  "{} is used before it has turned", buffer.name);
    }
  }

  const Buffer& buffer_at(int index) const {
    verify_that(index >= 0 && index < std::ssize(program_.buffers), "there is no buffer {}", index);
    return program_.buffers[index];
  }

  const TaskProgram& program_;
  std::vector<bool> is_declared_;
  std::vector<std::int64_t> declared_;
  std::set<int> written_tiles_, turned_;
  int task_ = -1, tasks_seen_ = 0;
  bool has_open_tasks_ = false;
};

}  // namespace

void verify(const TaskProgram& program) {
  TaskVerifier verifier(program);
  try {
    verifier.check(program.body);
  } catch (const VerifyError& error) {
    const std::string place = verifier.task() < 0 ? "" : fmt::format("task {}: ", verifier.task());
    throw VerifyError(fmt::format("task IR: {}{}", place, error.what()));
  }
}

}  // namespace tvp::task
