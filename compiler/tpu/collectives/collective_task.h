#pragma once

#include "compiler/program/sharing.h"
#include "compiler/tpu/collectives/ring_collectives.h"
#include "compiler/tpu/collectives/slice.h"
#include "compiler/tpu/tasks/kernel_site.h"

namespace tvp {

// The tasks of a model's collectives, over the groups that split its batch or its weights.
class CollectiveTasks {
 public:
  CollectiveTasks(CommandStream& stream, const Slice& slice);

  const Sharing& sharing() const { return sharing_; }

  // Gives each collective that sums a scratch array, as a third operand. Before arrays are placed.
  void plan(KernelProgram& program, const Starts& starts);
  // In the order of their starts.
  void add(const KernelSite& site);

 private:
  std::uint64_t unused_hbm_ = 0;  // all that they write is in arrays
  ExchangeStream exchange_;
  Sharing sharing_;
  std::vector<RingCollectives> levels_;
  // For each collective's position: what other chips may write as soon as it has started.
  std::map<int, std::vector<task::Access>> opened_;
};

}  // namespace tvp
