#pragma once

#include "compiler/tpu/memory/lifetimes.h"
#include "compiler/tpu/target_config.h"

namespace tvp {

// How a kernel's units get at an operand.
struct OperandPlace {
  // A lone core's units reach the arrays in its VMEM without a DMA.
  bool is_in_place = false;
  bool is_on_chip = true;
  // No earlier kernel writes it, so it can move while they run.
  bool is_prefetched = false;
};

// Where each array lies.
struct MemoryPlan {
  std::vector<Lifetime> lifetimes;
  std::vector<std::uint64_t> addresses;
  // An all-reduce works on whole shards, so an exchanged array has this many bytes behind it.
  std::uint64_t shard_padding = 0;
  std::uint64_t hbm_bytes = 0;
  // VMEM below this holds arrays; the kernels' tiles go above it.
  std::uint64_t vmem_array_bytes = 0;

  std::uint64_t padding_of(const Array& array, int index) const {
    return lifetimes[index].is_exchanged && !array.address ? shard_padding : 0;
  }
  // Of the kernel at `position`.
  std::vector<OperandPlace> places_of(const Kernel& kernel, int position) const;
};

// Gives each array an address: on the chip if it is an intermediate value and there is room, or
// else in HBM, past the reserved bytes. Throws InputError if HBM is too small.
MemoryPlan place_arrays(const std::vector<Array>& arrays, std::vector<Lifetime> lifetimes,
                        const Target& target, int chips, std::uint64_t reserved_bytes);

}  // namespace tvp
