#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// The distinct elements that one row of the view spans, the gaps of dilated windows included.
std::int64_t row_span(const View& view, const std::vector<bool>& along);

// The VPU reduces or scans a row in one command, so a row must fit in VMEM. This rewrites those
// that span more than `limit` elements as stages of shorter ones.
void split_long_rows(Graph& graph, std::int64_t limit);

}  // namespace tvp
