#pragma once

#include <map>

#include "compiler/ir/kernel/kernel.h"
#include "compiler/program/program.h"
#include "compiler/tpu/collectives/ring_collectives.h"
#include "compiler/tpu/collectives/slice.h"

namespace tvp {

// A model's collectives, over the groups that split its batch or its weights. Each starts once its
// source exists, and runs beside the kernels until one needs its result.
class CollectiveEmitter {
 public:
  // Sets the program's sharing.
  CollectiveEmitter(CommandStream& stream, const ChipConfig& chip, const Slice& slice,
                    Program& program);

  // Decides when each starts, and adds the arrays that it needs. Before those are placed.
  void plan(KernelList& list);
  // The positions of those that start after a kernel.
  std::vector<int> starting_after(int kernel) const;
  void start(int position, const KernelList& list);
  void finish(int position);

 private:
  ExchangeStream exchange_;
  std::vector<RingCollectives> levels_;
  std::map<int, std::vector<int>> by_start_;
  std::map<int, std::int64_t> last_phase_;
};

}  // namespace tvp
