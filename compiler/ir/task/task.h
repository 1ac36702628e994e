#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "compiler/ir/task/draft.h"

// The task IR: the program that every scalar core of a TPU runs. A task is one command or a loop of
// them, and each command names the buffers that it reads and writes. No task waits for another
// unless those buffers say so: see find_dependencies.h and insert_waits.h.
namespace tvp::task {

// Consecutive queues that always get their commands together, as a core's MXUs do. Each queue
// counts its completed commands in the flag of its own number.
struct Queues {
  int first;
  int count = 1;

  auto operator<=>(const Queues&) const = default;
};

struct Buffer {
  enum class Kind : std::uint8_t {
    // It passes between tasks. Within one, no two commands need an order on its account.
    kArray,
    // The others hold tiles, and belong to one task. This kind is written again and again;
    kTile,
    // this one is written once on each core, even from inside a loop;
    kTileFilledOnce,
    // and this one has two halves, which a Turn swaps. Whatever is written to it must be read.
    kDoubleTile,
  };

  std::string name;
  std::uint64_t address, bytes;
  Kind kind = Kind::kArray;
};

struct Access {
  int buffer;
  bool writes;
};

struct Statement;
using Block = std::vector<Statement>;

// A variable lasts from its Declare, or its Load, to the end of that block.
struct Declare {
  Expr variable, value;
};
struct Assign {
  Expr variable, value;
};
struct Load {
  Expr variable, address;
  std::size_t bytes;
};
struct Store {
  std::uint64_t address;
  Expr value;
};

// Gives each of the queues one command.
struct Push {
  Queues queues;
  std::vector<Draft> drafts;
  std::vector<Access> accesses = {};
  // Its commands signal their queues' own flags, and TaskProgram::issued counts them.
  bool is_counted = false;
  std::vector<int> after = {};  // earlier tasks that must have finished
};

// These double buffers change halves. All readers of the halves that they leave have been pushed.
struct Turn {
  std::vector<int> buffers;
};

struct Scope {
  Block body;
};
// Declares `index`, and reads `end` anew for each iteration.
struct For {
  Expr index, begin, end;
  Block body;
};
struct If {
  Expr value;
  Block if_zero, otherwise;
};

struct Task {
  int number;  // in TaskProgram::tasks
  Block body;
};

// The scalar core waits until all tasks so far have finished on all cores. A For or an If that has
// tasks comes after one, and each of its blocks ends with one. So no dependency crosses a branch.
struct Drain {};

struct Statement {
  std::variant<Declare, Assign, Load, Store, Push, Turn, Scope, For, If, Task, Drain> kind;
};

struct TaskInfo {
  std::string name;
  std::uint32_t layer;
  // How a task on the SparseCores, or a collective, shows that it has finished. Tasks that use the
  // same flags finish in order. One without this runs on the TensorCores, and gets a fence.
  std::optional<Wait> done = std::nullopt;
};

struct TaskProgram {
  Block body;
  std::vector<TaskInfo> tasks;
  std::vector<Buffer> buffers;
  std::vector<std::int64_t> tables;  // at the start of program RAM
  // The variables that say how many counted commands the queues have been given.
  std::map<Queues, Expr> issued;
  std::int64_t variable_count = 0;
  std::int64_t cores = 1;
  bool may_have_spare_cores = false;  // its chip, whose further cores then halt at once
};

// Calls visit(statement) for those of a block and of all blocks inside it, in program order.
template <class AnyBlock, class Visit>
void for_each_statement(AnyBlock& block, const Visit& visit) {
  for (auto& statement : block) {
    visit(statement);
    std::visit(
        [&](auto& kind) {
          if constexpr (requires { kind.body; }) for_each_statement(kind.body, visit);
          if constexpr (requires { kind.otherwise; }) {
            for_each_statement(kind.if_zero, visit);
            for_each_statement(kind.otherwise, visit);
          }
        },
        statement.kind);
  }
}

// The same, for the statements of one kind.
template <class Kind, class AnyBlock, class Visit>
void for_each(AnyBlock& block, const Visit& visit) {
  for_each_statement(block, [&](auto& statement) {
    if (auto* kind = std::get_if<Kind>(&statement.kind)) visit(*kind);
  });
}

}  // namespace tvp::task
