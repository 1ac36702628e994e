#pragma once

#include "compiler/ir/tensor/graph.h"
#include "compiler/passes/storage_types.h"
#include "compiler/program/sharing.h"

namespace tvp {

// How the chips of a slice share the graph's inputs.
using Shardings = std::unordered_map<const Node*, Sharing::Blocks>;

// A gather of blocks this large, such as an expert's weights, is left to the product that reads it.
inline constexpr std::int64_t kSmallestFedBlock = 1 << 14;

// All that the passes know of a machine and of the user's choices.
struct PassOptions {
  Precision precision = Precision::kDeclared;
  Sharing::Ranks ways = {1, 1};  // in which the batch, and the weights, are split over chips
  Shardings shardings = {};      // if it is empty, the partitioner chooses
  // If set, the partitioner may regroup any sum to save communication, and chips exchange the terms
  // of products in this type. If not, only products are summed over chips: each at once, in fp32.
  std::optional<ElementType> partial_sum_type = std::nullopt;
  bool has_lookup_units = false;
  bool fuses_from_users = false;  // see expression_trees.h

  // The compiler's habits. docs/compiler.md describes each.
  bool separates_reductions = false, fuses_softmax_rows = true, widens_softmax = false;
  bool tiles_attention = true, finds_attention = false;
  bool has_tiled_layouts = false, keeps_weights_narrow = false;
  std::int64_t smallest_offloaded_gather = 0;  // of a traced program, in bytes
  std::int64_t scan_window = 0;

  std::int64_t lanes = 128, mxu_columns = 128;

  // What one kernel can hold.
  std::int64_t most_operands = 8, most_instructions = 64, most_dims = 8;
  std::int64_t longest_row = 1 << 16;          // in elements, of a reduction or scan on its own
  std::int64_t row_bytes = 1 << 20;            // of a row of all its operands together
  std::int64_t longest_product_row = 1 << 12;  // that is reduced on a product's tiles
};

// A graph on its way through the passes. What a pass learns goes in a table here, and not in nodes.
struct Module {
  Module(Graph& program, const PassOptions& given)
      : graph(program), options(given), storage(given.precision) {}

  Graph& graph;
  PassOptions options;

  // From partition: how the chips share each array that is not whole on all of them.
  std::unordered_map<const Node*, Sharing::Blocks> blocks;
  // From keep_precise_values.
  StorageTypes storage;
  // From separate_reductions: the reductions that end a kernel, and the maps that are done again.
  std::unordered_set<const Node*> last_in_kernel, recomputed;
};

}  // namespace tvp
