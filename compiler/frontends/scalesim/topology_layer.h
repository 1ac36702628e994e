#pragma once

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// One row of a SCALE-Sim topology.
struct TopologyLayer {
  std::string name;
  std::string place;  // "file:line"
  // M, N and K; or the input's height and width, the filter's, channels, filters, and both strides.
  Shape sizes;
  std::int64_t batch = 1;

  bool is_product() const { return sizes.size() == 3; }
};

// Its tensors are `tensor`.input, `tensor`.weights and the output `tensor`, with channels last.
void add_topology_layer(Graph& graph, const TopologyLayer& layer, const std::string& tensor,
                        ElementType type);

}  // namespace tvp
