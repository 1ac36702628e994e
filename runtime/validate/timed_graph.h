#pragma once

#include "compiler/ir/tensor/graph.h"
#include "compiler/ir/tensor/precision.h"
#include "runtime/session/executable.h"
#include "runtime/validate/measurement.h"

// Runs what a row describes, for its time alone.
namespace tvp {

Simulated time_executable(Executable executable, const Platform& platform);
Simulated time_graph(Graph& graph, Precision precision, const Platform& platform);

}  // namespace tvp
