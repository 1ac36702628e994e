#pragma once

#include <limits>

#include "compiler/tpu/memory/early_starts.h"

namespace tvp {

// When an array needs its memory, in positions of kernels.
struct Lifetime {
  static constexpr int kNone = std::numeric_limits<int>::max();

  int from = kNone, until = -1;
  int first_writer = kNone;
  bool is_exchanged = false;  // a collective reads or writes it
  bool is_preloaded = false;  // it is the copy on the chip of one in HBM
  bool is_reduced = false;    // its first writer reduces rows, and has no product
  // Its first writer does not need the kernel before, so the two could overlap.
  bool starts_apart = false;

  bool is_used() const { return until >= 0; }
};

bool reads_result_of(const Kernel& reader, const Kernel& writer);

std::vector<Lifetime> find_lifetimes(const KernelProgram& program, const Starts& starts);

}  // namespace tvp
