#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// Groups the nodes of a folded graph into kernels. A node joins the kernel of its latest producer
// if their loops agree, the VPU program stays within a descriptor, and a row of all its operands
// takes at most `row_bytes`.
KernelList fuse(const Graph& graph, Precision precision, std::int64_t row_bytes,
                std::int64_t longest_product_row);

}  // namespace tvp
