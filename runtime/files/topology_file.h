#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/ir/tensor/graph.h"

// SCALE-Sim's topology CSVs. docs/scalesim.md has the format.
namespace tvp {

struct TopologyLayer {
  std::string name;
  std::string place;  // "file:line"
  // M, N and K; or the input's height and width, the filter's, channels, filters, and both strides.
  Shape sizes;
  std::int64_t batch = 1;

  bool is_product() const { return sizes.size() == 3; }
};

bool is_topology_file(const std::string& workload);

// Throws InputError.
std::vector<TopologyLayer> read_topology(const std::filesystem::path& path,
                                         std::vector<std::string>& notes);

// Its tensors are `tensor`.input, `tensor`.weights and the output `tensor`, with channels last.
void add_topology_layer(Graph& graph, const TopologyLayer& layer, const std::string& tensor,
                        ElementType type);

}  // namespace tvp
