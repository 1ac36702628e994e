#pragma once

#include "compiler/ir/kernel/kernel.h"
#include "compiler/program/program.h"

namespace tvp {

struct LayerNumbers {
  std::vector<std::uint32_t> of_kernels, of_lookups;
};

// Fills in the program's layers and multiply-adds. Consecutive kernels that start from one origin
// make up one layer. A lookup is listed where its result is first needed, so that its cycles are
// those that the kernels before it do not hide.
LayerNumbers list_layers(const Graph& graph, const KernelList& list, Program& program);

}  // namespace tvp
