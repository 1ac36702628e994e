#pragma once

#include <deque>

#include "compiler/program/sharing.h"
#include "compiler/tpu/collectives/grouping.h"
#include "compiler/tpu/collectives/slice.h"
#include "compiler/tpu/tasks/kernel_site.h"

namespace tvp {

// The tasks of a program's collectives.
//
// A channel keeps its flag for as long as there are flags left. Then all chips meet at a barrier,
// and the flags are given out anew.
class CollectiveTasks {
 public:
  // The code starts by halting the chips that have no part in the program.
  CollectiveTasks(CommandStream& stream, const CompilerProfile& profile, const Slice& slice,
                  KernelProgram& program, const Starts& starts);

  const Sharing& sharing() const { return sharing_; }
  // The number of the partition that runs the code.
  Expr load_partition();

  // Gives each collective that needs one a scratch array, as a third operand. Before arrays are
  // placed.
  void plan();
  // In the order of their starts.
  void add(const KernelSite& site);

  // After each drain at the edge of a region.
  void restart_counts() { exchange_.restart_counts(); }
  // Before a loop or a branch. It gives the collectives inside their flags if they all fit, so that
  // chips which go different ways need not meet at a barrier in there.
  void prepare_region(const KernelSite& site);
  // Around the kernels of a body: it leaves the flags as what follows the body expects them.
  void add_body(const KernelSite& site, const std::function<void()>& add_kernels);

 private:
  Grouping::Call call_at(int position) const;
  Grouping& grouping_at(int position);
  void make_room_for(const std::set<Channel>& channels, const KernelSite& site);
  void reassign_flags(std::vector<Channel> channels, const KernelSite& site);

  KernelProgram& program_;
  const Starts& starts_;
  bool is_spmd_;
  std::vector<int> chips_;  // by partition
  int nodes_;
  std::uint64_t unused_hbm_ = 0;  // all that they write is in arrays
  ExchangeStream exchange_;
  Permutation barrier_;
  Sharing sharing_;
  std::deque<Grouping> groupings_;
  std::map<Channel, int> rounds_;
  int barriers_ = 0;
  // For each guard's position: what other chips may write as soon as it has started.
  std::map<int, std::vector<task::Access>> guarded_;
};

}  // namespace tvp
