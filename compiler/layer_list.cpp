#include "compiler/layer_list.h"

#include <map>

#include "support/input_error.h"

namespace tvp {
namespace {

void record_product(const Kernel& kernel, Program& program) {
  program.macs += element_count(kernel.space);
  Layer& layer = program.layers.back();
  if (const Shape& space = kernel.space; kernel.attention != nullptr) {
    layer.mode = kernel.product.value();
    layer.product = {space[0] * space[1], space[2] * space[3], space[4], space[5]};
    return;
  }
  if (!layer.product.empty() && element_count(layer.product) >= element_count(kernel.space)) return;
  layer.mode = kernel.product.value();
  layer.product.assign(4, 1);
  for (int d = 0; d < kernel.rank(); ++d)
    layer.product[static_cast<std::size_t>(kernel.roles[d])] *= kernel.space[d];
}

}  // namespace

LayerNumbers list_layers(const Graph& graph, const KernelList& list, Program& program) {
  std::vector<Layer>& layers = program.layers;
  std::vector<int> listed;
  const auto layer_of = [&](const std::vector<int>& origins) {
    if (listed.empty() || origins[0] != listed[0]) {
      layers.push_back({graph.origin(origins[0]).name, {}});
      listed.clear();
    }
    for (const int origin : origins) {
      if (std::ranges::count(listed, origin) > 0) continue;
      listed.push_back(origin);
      layers.back().ops.push_back(graph.origin(origin).op);
    }
    require(layers.size() <= isa::kMaxLayers, "the model has more than {} layers", isa::kMaxLayers);
    return static_cast<std::uint32_t>(layers.size() - 1);
  };

  // They complete in order, so one that is needed brings those before it along.
  std::map<int, std::size_t> lookups_until;  // by result
  for (std::size_t i = 0; i < list.lookups.size(); ++i)
    lookups_until[list.lookups[i].result] = i + 1;
  LayerNumbers numbers;
  const auto list_lookups = [&](std::size_t count) {
    while (numbers.of_lookups.size() < count)
      numbers.of_lookups.push_back(layer_of(list.lookups[numbers.of_lookups.size()].origins));
  };
  for (const Kernel& kernel : list.kernels) {
    for (const KernelOperand& operand : kernel.operands) list_lookups(lookups_until[operand.array]);
    if (kernel.collective != nullptr) listed.clear();
    numbers.of_kernels.push_back(layer_of(kernel.origins));
    if (kernel.collective != nullptr) {
      const Primitive kind = kernel.collective->primitive;
      layers.back().ops = {kind == Primitive::kAllReduce   ? "AllReduce"
                           : kind == Primitive::kAllGather ? "AllGather"
                                                           : "ReduceScatter"};
      layers.back().is_collective = true;
      listed.clear();
    }
    if (kernel.product) record_product(kernel, program);
  }
  list_lookups(list.lookups.size());
  return numbers;
}

}  // namespace tvp
