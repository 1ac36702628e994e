#pragma once

#include <span>
#include <vector>

#include "models/gpu/ptx/instruction.h"

namespace tvp::gpu {

// Where a warp's lanes are. Lanes at one place form a path, and the paths that a branch makes wait
// for each other at a join. Up to Pascal the newest path runs until it gets there, which is a
// reconvergence stack. With a pc for each thread, paths also take turns, leave joins early, and
// merge where they meet.
class Paths {
 public:
  enum class Wait : std::uint8_t { kNone, kBarrier, kExchange };

  struct Path {
    std::uint32_t pc;
    Mask lanes;
    int join = kNoJoin;
    Wait wait = Wait::kNone;
  };

  void start(Mask lanes, bool has_thread_pcs);

  bool is_finished() const { return paths_.empty(); }
  // The one that runs, if any can.
  Path& current() { return paths_.back(); }
  const Path& current() const { return paths_.back(); }
  std::span<Path> all() { return paths_; }
  std::span<const Path> all() const { return paths_; }
  Mask alive() const { return alive_; }
  // Some lanes that wait for the others to come, and where. No lanes if there are none.
  Path waiting_at_join() const;

  void step() {
    if (++current().pc == join_pc_) settle();
  }
  // The parts have only a pc and lanes. The last runs first.
  void branch(std::span<const Path> parts, std::uint32_t rejoin);
  void call(std::span<const Path> parts);
  void return_from_call();
  void exit(Mask lanes);
  void wait(Wait reason);
  // Lanes that share a path with these stay behind, and wait for an exchange.
  void part_from(Mask lanes);
  // The lanes' paths go on with their next instruction.
  void resume(Mask lanes);
  // For a path that spins: the others have their turn, those at joins too.
  void yield();

  // How much this warp has polled since all its lanes last met.
  int patience_used = 0;

 private:
  static constexpr int kNoJoin = -1;

  struct Join {
    std::uint32_t pc;
    int parent;
    bool is_call;
    int children = 0;  // paths and joins; none if the entry is free
    Mask arrived = 0;
  };

  int open_join(std::uint32_t pc, bool is_call);
  void replace_current(std::span<const Path> parts, int join);
  void end_current(bool arrives);
  bool release_joins();
  void regroup();
  void settle();

  std::vector<Path> paths_;
  std::vector<Join> joins_;
  std::uint32_t join_pc_ = kNowhere;
  Mask alive_ = 0;
  bool has_thread_pcs_ = false;
};

}  // namespace tvp::gpu
