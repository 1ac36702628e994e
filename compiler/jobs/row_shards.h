#pragma once

#include "compiler/frontends/embedding/embedding_job.h"

namespace tvp {

// A table's bags, dealt out to the chips that hold its rows, as the host does for a real
// SparseCore. Each list has one row for each chip.
struct RowShards {
  std::int64_t rows_a_chip;
  std::int64_t bags_a_chip;
  std::vector<std::int64_t> id_counts;
  Tensor ids;                     // that count from the chip's first row
  Tensor offsets;                 // of all bags, padded with empty ones to the same number a chip
  std::optional<Tensor> weights;  // with the combiner's divisor in them, so that shares add up
};

// Throws InputError if a list of this length for each chip would be too much for the host.
void require_short_lists(std::int64_t chips, std::int64_t length);

RowShards shard_rows(const EmbeddingTable& table, std::int64_t chips);

}  // namespace tvp
