#pragma once

#include <optional>

#include "compiler/ir/tensor/graph.h"
#include "models/isa/commands.h"

namespace tvp {

// What a SparseCore's lookup gives, from gathers and reductions. Those have fixed shapes, so the
// offsets are compiled in: bags of about one size are padded to it, and pooled together.
Value pool_ragged_bags(const Value& table, const Value& ids,
                       const std::vector<std::int64_t>& offsets,
                       const std::optional<Value>& weights, isa::Combiner combiner);

// A lower bound on the rows that it holds at once, between a gather and a sum.
std::int64_t most_rows_gathered(const std::vector<std::int64_t>& offsets, std::int64_t id_count);

}  // namespace tvp
