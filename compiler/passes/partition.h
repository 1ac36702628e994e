#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// Rewrites the graph, whose constants are folded, as what one chip of a slice computes.
//
// `data` ranks split the inputs' batch, and `tensor` ranks the columns of large weights. A split
// passes on through every operator that keeps it apart. A product that sums across it gets an
// all-reduce; anything else that needs the whole gets an all-gather first.
// Throws InputError if the batch does not divide.
void partition(Graph& graph, int data, int tensor);

}  // namespace tvp
