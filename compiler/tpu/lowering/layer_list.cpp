#include "compiler/tpu/lowering/layer_list.h"

#include "compiler/ir/tensor/attention.h"
#include "models/isa/commands.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// The unit's name goes beside its operator.
void record_unit(const UnitCall& call, Layer& layer) {
  if (std::ranges::count(layer.ops, call.label()) > 0) return;
  std::erase(layer.ops, call.op);
  layer.ops.push_back(call.label());
}

void record_product(const Kernel& kernel, Program& program) {
  Layer& layer = program.layers.back();
  if (const auto* attention = kernel.as<kernel::Attention>()) {
    const Shape& space = attention->space;
    program.macs += element_count(part(space, 0, kValueDim));
    layer.mode = attention->mode;
    layer.product = {space[0] * space[1], space[2] * space[3], space[4], space[5]};
    return;
  }
  const kernel::Nest& nest = *kernel.as<kernel::Nest>();
  program.macs += element_count(nest.space);
  if (!layer.product.empty() && element_count(layer.product) >= element_count(nest.space)) return;
  layer.mode = nest.product.value();
  layer.product.assign(4, 1);
  for (int d = 0; d < nest.rank(); ++d)
    layer.product[static_cast<std::size_t>(nest.roles[d])] *= nest.space[d];
}

}  // namespace

std::vector<std::uint32_t> list_layers(const KernelProgram& kernels, bool opens_loops,
                                       Program& program) {
  std::vector<Layer>& layers = program.layers;
  std::vector<std::uint32_t> numbers;
  std::vector<int> listed;  // the origins of the last layer
  int end_of_loop = -1;
  for (int position = 0; position < std::ssize(kernels.kernels); ++position) {
    const Kernel& kernel = kernels.kernels[position];
    const auto* collective = kernel.as<kernel::Collective>();
    const bool has_no_work = kernel.is<kernel::Else, kernel::End>();
    const bool is_in_loop = position <= end_of_loop;
    const std::string& name = kernels.origins[kernel.origins[0]].name;
    const bool may_join = collective == nullptr && !listed.empty();
    const bool has_same_origin = may_join && kernel.origins[0] == listed[0];
    const bool has_same_name = may_join && opens_loops && !kernel.has_product() &&
                               name == layers.back().name && is_in_loop == layers.back().is_in_loop;
    const bool joins_last =
        (is_in_loop && !opens_loops) || has_no_work || has_same_origin || has_same_name;
    if (!joins_last) {
      layers.push_back({name, {}});
      layers.back().is_in_loop = is_in_loop;
      listed.clear();
    }
    require(layers.size() <= isa::kMaxLayers, "the model has more than {} layers", isa::kMaxLayers);
    numbers.push_back(layers.size() - 1);
    if (kernel.is<kernel::Loop>())
      end_of_loop = std::max(end_of_loop, kernels.end_of_region(position));

    if (collective != nullptr) {
      constexpr std::array kNames = {"AllGather", "AllReduce", "ReduceScatter", "AllToAll",
                                     "CollectivePermute"};
      const std::string op = kNames.at(static_cast<std::size_t>(collective->kind));
      if (std::ranges::count(layers.back().ops, op) == 0) layers.back().ops.push_back(op);
      if (!joins_last) layers.back().is_collective = true;
    }
    for (const int origin : kernel.origins) {
      if (collective != nullptr || has_no_work || std::ranges::count(listed, origin) > 0) continue;
      listed.push_back(origin);
      const std::string& op = kernels.origins[origin].op;
      if (std::ranges::count(layers.back().ops, op) == 0 ||
          (position > end_of_loop && !opens_loops))
        layers.back().ops.push_back(op);
    }
    if (const auto* claimed = kernel.as<kernel::Claimed>())
      record_unit(*claimed->call, layers.back());
    if (kernel.has_product()) record_product(kernel, program);
  }
  return numbers;
}

}  // namespace tvp
