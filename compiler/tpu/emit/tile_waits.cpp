#include "compiler/tpu/emit/tile_waits.h"

#include <algorithm>
#include <set>

#include "support/match.h"

namespace tvp {
namespace {

using task::Block;
using task::Push;
using task::Queues;
using TileKind = task::Buffer::Kind;

// For each way in which a tile has been used: the fewest commands that those queues can have been
// given since, on any path through the task. To wait for all but that many is enough, so the scalar
// core keeps no count for each tile.
struct TileUse {
  int buffer;
  Queues queues;
  bool writes;

  auto operator<=>(const TileUse&) const = default;
};
using Distances = std::map<TileUse, std::int64_t>;

void merge_paths(Distances& into, const Distances& other) {
  for (const auto& [use, distance] : other) {
    std::int64_t& known = into.emplace(use, distance).first->second;
    known = std::min(known, distance);
  }
}

class TileWaits {
 public:
  explicit TileWaits(task::TaskProgram& program) : program_(program) {}

  void run(Block& body) {
    Block counters = replace_turns(body);
    Distances distances;
    follow(body, distances, true);
    body.insert(body.begin(), counters.begin(), counters.end());
  }

 private:
  // The half that a double buffer turns to was left one turn ago. Its readers are among the
  // commands that their queues had been given by then. So a Turn becomes two counters for each such
  // queue. Returns their declarations.
  Block replace_turns(Block& body) {
    std::map<int, std::set<Queues>> readers;
    task::for_each<Push>(body, [&](const Push& push) {
      for (const task::Access& access : push.accesses) {
        if (!access.writes) readers[access.buffer].insert(push.queues);
      }
    });
    Block declarations;
    const auto counter = [&] {
      Expr variable = Expr::variable(program_.variable_count++);
      declarations.push_back({task::Declare{variable, 0}});
      return variable;
    };
    task::for_each_statement(body, [&](task::Statement& statement) {
      const auto* turn = std::get_if<task::Turn>(&statement.kind);
      if (turn == nullptr) return;
      std::map<Queues, Expr> free_after;
      Block updates;
      for (const int buffer : turn->buffers) {
        for (const Queues queues : readers[buffer]) {
          if (!free_after.contains(queues)) {
            const Expr older = free_after[queues] = counter(), newer = counter();
            updates.push_back({task::Assign{older, newer}});
            updates.push_back({task::Assign{newer, program_.issued.at(queues)}});
          }
          half_is_free_[buffer].push_back({queues.first, queues.count, free_after[queues]});
        }
      }
      statement.kind = task::Scope{std::move(updates)};
    });
    return declarations;
  }

  // A shortest path goes round a loop once at most, so one trial run of a body is enough.
  void follow(Block& block, Distances& distances, bool adds_waits) {
    for (task::Statement& statement : block) {
      match(
          statement.kind,
          [&](Push& push) {
            if (adds_waits) add_waits(push, distances);
            note(push, distances);
          },
          [&](task::Scope& scope) { follow(scope.body, distances, adds_waits); },
          [&](task::If& branch) {
            Distances other = distances;
            follow(branch.if_zero, distances, adds_waits);
            follow(branch.otherwise, other, adds_waits);
            merge_paths(distances, other);
          },
          [&](task::For& loop) {
            Distances inside = distances;
            follow(loop.body, inside, false);
            merge_paths(distances, inside);
            if (adds_waits) follow(loop.body, inside = distances, true);
          },
          [](const auto&) {});
    }
  }

  void note(const Push& push, Distances& distances) const {
    if (!push.is_counted) return;
    for (auto& [use, distance] : distances) distance += use.queues == push.queues ? 1 : 0;
    for (const task::Access& access : push.accesses) {
      if (program_.buffers[access.buffer].kind != TileKind::kArray)
        distances[{access.buffer, push.queues, access.writes}] = 0;
    }
  }

  void add_waits(Push& push, const Distances& distances) {
    std::map<Queues, std::int64_t> nearest;
    std::vector<task::Wait> waits;
    for (const task::Access& access : push.accesses) {
      const TileKind kind = program_.buffers[access.buffer].kind;
      if (access.writes && kind == TileKind::kDoubleTile)
        std::ranges::copy(half_is_free_[access.buffer], std::back_inserter(waits));
      if (access.writes && kind != TileKind::kTile) continue;
      for (const auto& [use, distance] : distances) {
        if (use.buffer != access.buffer || !(use.writes || access.writes)) continue;
        std::int64_t& known = nearest.emplace(use.queues, distance).first->second;
        known = std::min(known, distance);
      }
    }
    for (const auto& [queues, distance] : nearest) {
      const Expr& issued = program_.issued.at(queues);
      if (distance == 0)
        std::erase_if(
            waits, [&, flag = queues.first](const task::Wait& wait) { return wait.flag == flag; });
      waits.push_back(
          {queues.first, queues.count, distance == 0 ? issued : larger(issued - distance, 0)});
    }
    for (task::Draft& draft : push.drafts) {
      for (const task::Wait& wait : waits) draft.wait(wait);
    }
  }

  task::TaskProgram& program_;
  std::map<int, std::vector<task::Wait>> half_is_free_;  // by double buffer
};

}  // namespace

void insert_tile_waits(Block& body, task::TaskProgram& program) { TileWaits(program).run(body); }

}  // namespace tvp
