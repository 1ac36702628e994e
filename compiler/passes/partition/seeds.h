#pragma once

#include "compiler/passes/partition/shares.h"

// Where splits start. A graph with PassOptions::shardings has just those. For any other, the first
// level splits the batch, and the second the columns of large weights.
namespace tvp {

// Throws InputError if the batch does not divide.
void split_inputs(const Module& module, Shares& shares);

// For a product that no split has reached: the outermost axis that only a large weight has.
std::optional<Cut> weight_cut(const Node& node, const Shares& shares);

}  // namespace tvp
