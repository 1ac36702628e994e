#pragma once

#include <deque>
#include <functional>

#include "compiler/ir/task/task.h"

namespace tvp::task {

// Writes a TaskProgram. Loops and conditions whose outcome is known leave no trace in it.
class Builder {
 public:
  using Body = std::function<void()>;

  // The variables below `reserved_variables` are the caller's to declare.
  Builder(std::int64_t cores, std::int64_t reserved_variables);

  // Variables that are made inside `body` end with it.
  void scope(const Body& body);
  Expr variable(const Expr& initial);
  void declare(const Expr& variable, const Expr& initial) { add(Declare{variable, initial}); }
  void assign(const Expr& variable, const Expr& value) { add(Assign{variable, value}); }
  // `value`, worked out once.
  Expr let(const Expr& value);
  Expr load(const Expr& address, std::size_t bytes = 8);
  void store(std::uint64_t address, const Expr& value) { add(Store{address, value}); }

  // Runs `body` for each index in [begin, end).
  void loop(const Expr& begin, const Expr& end, const std::function<void(const Expr&)>& body);
  void when_zero(const Expr& value, const Body& body, const Body& otherwise = nullptr);

  // Returns the task's number. A task is a scope too.
  int begin_task(std::string name, std::uint32_t layer);
  void end_task(std::optional<Wait> done = std::nullopt);
  void drain() { add(Drain{}); }

  int add_buffer(Buffer buffer);
  // Puts numbers into program RAM, and returns their address.
  std::int64_t add_table(const std::vector<std::int64_t>& numbers);
  Expr entry_of(std::int64_t table, const Expr& index) { return load(index * 8 + table); }

  // Outside any block, before the queues' first counted command.
  void count_commands_of(Queues queues);
  // Until the queues have completed all their counted commands so far.
  Wait all_of(Queues queues) const {
    return {queues.first, queues.count, program_.issued.at(queues)};
  }
  void push(Push push);
  void turn(std::vector<int> buffers) { add(Turn{std::move(buffers)}); }

  TaskProgram finish();

 private:
  template <class Kind>
  void add(Kind kind) {
    open_.back().push_back({std::move(kind)});
  }
  Block block_of(const Body& body);
  Block close_block();

  TaskProgram program_;
  std::deque<Block> open_;  // the innermost last
};

}  // namespace tvp::task
