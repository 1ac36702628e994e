#pragma once

#include "software/collectives/ring_collectives.h"
#include "software/collectives/slice.h"
#include "software/compiler/kernel.h"
#include "software/program/program.h"

namespace tvp {

// A model's collectives, over the groups that split its batch or its weights.
class CollectiveEmitter {
 public:
  // Sets the program's sharing, and takes buffers from the end of its HBM.
  CollectiveEmitter(CommandStream& stream, const ChipConfig& chip, const Slice& slice,
                    Program& program);

  void emit(const Kernel& kernel, const std::vector<Array>& arrays);

 private:
  ExchangeStream exchange_;
  std::vector<RingCollectives> levels_;
};

}  // namespace tvp
