#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "models/numerics/matrix_product.h"
#include "models/tpu/mxu/array_schedule.h"

namespace tvp {

// What an MXU's sequencer gives its array for one command.
struct ArrayWork {
  const MatrixProduct& product;
  std::span<const FoldTime> folds;
  std::byte* sums;  // the accumulator buffer, as accumulate_product() takes it
  bool first;
  Cycles done_at;  // in the model
  std::uint32_t layer;
};

// Stands in for the model's array, behind the same sequencer and sockets.
class ArrayBackend {
 public:
  virtual ~ArrayBackend() = default;
  // Returns the cycle at which the last sums have left. Throws CommandError on a mismatch.
  virtual Cycles multiply(const ArrayWork& work) = 0;
};

}  // namespace tvp
