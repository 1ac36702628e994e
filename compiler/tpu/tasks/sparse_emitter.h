#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/tpu/emit/command_stream.h"

namespace tvp {

// Deals lookups and updates to the SparseCores.
class SparseEmitter {
 public:
  SparseEmitter(CommandStream& stream, const ChipConfig& chip)
      : stream_(stream), config_(chip.sparsecore) {}

  struct After {
    int kernel = -1;
    int sparse_count = 0;
  };
  // `whole` has no header and no part. An update's scratch memory has room for each SparseCore.
  // On a slice, each chip has its own `id_count`, of at most the command's.
  void emit(const isa::SparseCommand& whole, After after, bool is_live,
            const std::optional<Expr>& id_count = std::nullopt);
  // Also sets the result's sparse_count.
  void emit(const Lookup& lookup, std::vector<Array>& arrays);

 private:
  CommandStream& stream_;
  const SparseCoreConfig& config_;
  std::uint64_t next_ = 0;  // the SparseCore that takes the next first part
};

}  // namespace tvp
