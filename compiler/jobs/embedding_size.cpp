#include "compiler/jobs/embedding_size.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "compiler/frontends/embedding/ragged_bags.h"
#include "compiler/jobs/row_shards.h"
#include "support/arithmetic.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// One table's bytes on one chip.
struct TableBytes {
  std::int64_t loaded = 0;   // the table, its gradient and the optimiser's states
  std::int64_t written = 0;  // the lists and the results, which take the host's memory too
};

std::int64_t state_and_row_bytes(const EmbeddingTable& table, std::int64_t element_bytes) {
  return table.table.width *
         (element_bytes + (table.update ? 4 * std::ssize(table.update->states) : 0));
}

TableBytes bytes_on_one_chip(const EmbeddingTable& table, std::int64_t element_bytes,
                             std::int64_t sparsecores) {
  const std::int64_t results = table.bag_count() * table.table.width;
  TableBytes bytes = {table.table.rows * state_and_row_bytes(table, element_bytes),
                      table.id_count() * (size_of(table.ids.type()) + (table.weights ? 4 : 0))};
  // The TensorCores have the offsets compiled in, and may store their results as the table.
  bytes.written += sparsecores == 0
                       ? results * element_bytes
                       : results * 4 + table.bag_count() * size_of(table.offsets.type());
  if (table.update)
    bytes.loaded += 4 * results + sparsecores * static_cast<std::int64_t>(isa::kSortBytesPerId) *
                                      table.id_count();
  return bytes;
}

// With the ids spread evenly over the chips, which needs least.
TableBytes bytes_on_a_slice(const EmbeddingTable& table, std::int64_t element_bytes,
                            std::int64_t sparsecores, std::int64_t chips) {
  const std::int64_t ids = ceil_div(table.id_count(), chips),
                     bags = round_up(table.bag_count(), chips);
  require_short_lists(chips, std::max(ids, bags));
  const bool has_weights = table.weights || table.combiner != isa::Combiner::kSum;
  const std::int64_t all_sums = 4 * bags * table.table.width;
  // A chip has its sums for all bags, as many again that it receives, and its own bags' results.
  TableBytes bytes = {ceil_div(table.table.rows, chips) * state_and_row_bytes(table, element_bytes),
                      ids * (has_weights ? 12 : 8) + bags * 16 + 2 * all_sums + all_sums / chips};
  if (table.update)
    bytes.loaded += all_sums + all_sums / chips +
                    sparsecores * static_cast<std::int64_t>(isa::kSortBytesPerId) * ids;
  return bytes;
}

// Without SparseCores, the rows of a class of bags lie in HBM unless they fit on chip.
std::uint64_t gathered_bytes(const EmbeddingTable& table, std::int64_t element_bytes,
                             const ChipConfig& chip) {
  std::int64_t rows = 0;
  if (!table.bag_size) {
    rows = most_rows_gathered(table.offsets.values().integers(), table.id_count());
  } else if (*table.bag_size > 1) {
    rows = table.id_count() / *table.bag_size * *table.bag_size;
  }
  const auto bytes = static_cast<std::uint64_t>(rows * table.table.width * element_bytes);
  return bytes > chip.cores * chip.vmem.size + chip.cmem.size ? bytes : 0;
}

}  // namespace

void require_hbm(std::uint64_t bytes, const ChipConfig& chip) {
  require(bytes <= chip.hbm.size(),
          "the job does not fit in HBM: it needs at least {}, and a chip has {}",
          format_bytes(bytes), format_bytes(chip.hbm.size()));
}

void require_room_for(const std::vector<EmbeddingTable>& tables, const ChipConfig& chip,
                      const CompileOptions& options) {
  const std::int64_t element_bytes = options.precision == Precision::kBf16 ? 2 : 4;
  const auto sparsecores = static_cast<std::int64_t>(chip.sparsecore.count);
  const std::int64_t chips = options.slice == nullptr ? 1 : options.slice->topology.nodes();
  std::uint64_t in_hbm = 0, on_host = 0;
  for (const EmbeddingTable& table : tables) {
    const auto [loaded, written] = options.slice == nullptr
                                       ? bytes_on_one_chip(table, element_bytes, sparsecores)
                                       : bytes_on_a_slice(table, element_bytes, sparsecores, chips);
    in_hbm = std::min(in_hbm + loaded + written, bit(62));
    on_host = std::min(on_host + chips * written, bit(62));
  }
  require_hbm(in_hbm, chip);
  for (const EmbeddingTable& table : tables) {
    if (sparsecores == 0) require_hbm(in_hbm + gathered_bytes(table, element_bytes, chip), chip);
  }
  require(options.for_timing_only ||
              std::cmp_less(on_host, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          "its values would take {} or more, more than this host has; use --timing-only",
          format_bytes(on_host));
}

}  // namespace tvp
