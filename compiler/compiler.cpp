#include "compiler/compiler.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "compiler/ir/tensor/fold.h"
#include "compiler/layer_list.h"
#include "compiler/listing.h"
#include "compiler/passes/double_products.h"
#include "compiler/passes/find_lookups.h"
#include "compiler/passes/fusion.h"
#include "compiler/passes/long_rows.h"
#include "compiler/passes/partition.h"
#include "compiler/passes/precise_values.h"
#include "compiler/passes/reduction_passes.h"
#include "compiler/tpu/collectives/collective_emitter.h"
#include "compiler/tpu/memory/preload.h"
#include "compiler/tpu/tasks/attention_emitter.h"
#include "compiler/tpu/tasks/kernel_emitter.h"
#include "compiler/tpu/tasks/sparse_emitter.h"

namespace tvp {
namespace {

// Longer rows would not stay in the host's caches, nor spread over the cores.
constexpr std::int64_t kLongestRow = 1 << 16;

// For each input whose values reach a gather unchanged, the smallest axis that they index.
std::unordered_map<const Node*, std::int64_t> index_limits(const Graph& graph) {
  std::unordered_map<const Node*, std::int64_t> limits;
  const auto bound = [&](const Value& value, std::int64_t limit) {
    std::int64_t& known = limits.emplace(value.node, limit).first->second;
    known = std::min(known, limit);
  };
  const std::vector<Node*> nodes = graph.needed_nodes();
  for (auto user = nodes.rbegin(); user != nodes.rend(); ++user) {
    const Node& node = **user;
    if (node.primitive == Primitive::kGather) bound(node.inputs[1], node.index_limit);
    if (node.primitive == Primitive::kLookup) bound(node.inputs[1], node.inputs[0].size(0));
    if (node.op != VectorOp::kCast || !limits.contains(&node)) continue;
    const std::size_t copied = node.primitive == Primitive::kGather ? 1 : node.inputs.size();
    for (std::size_t i = 0; i < copied; ++i) bound(node.inputs[i], limits.at(&node));
  }
  return limits;
}

void list_tensors(const Graph& graph, const std::vector<Array>& arrays, Program& program) {
  std::unordered_map<const Node*, const Array*> array_of;
  for (const Array& array : arrays) {
    if (!array.is_preloaded) array_of.emplace(array.node, &array);
  }
  const auto entry = [&](const std::string& name, const Value& value) {
    ProgramTensor tensor = {name, value.shape(), value.type(), value.type()};
    if (value.elements() == 0) return tensor;
    const Array& array = *array_of.at(value.node);
    tensor.stored = array.type;
    tensor.address = array.address;
    tensor.is_live = array.is_live;
    tensor.blocks = value.node->blocks;
    return tensor;
  };

  auto limits = index_limits(graph);
  for (const Value& input : graph.inputs()) {
    if (input.node->is_preloaded) {
      program.shared_weights.emplace_back(
          entry(input.node->name, input),
          Tensor{input.type(), input.shape(), input.node->data.value()});
    } else if (input.node->primitive == Primitive::kInput) {
      program.inputs.push_back(entry(input.node->name, input));
      program.inputs.back().index_limit = limits[input.node];
    } else {
      program.fixed_inputs[input.node->name] = fold_shape_operand(input).reals();
    }
  }
  for (const Output& output : graph.outputs())
    program.outputs.push_back(entry(output.name, output.value));
  for (const Array& array : arrays) {
    if (array.is_exchanged && array.node->address == 0)
      program.padding[array.address + array.bytes()] = shard_padding(program.sharing.chips());
    const std::optional<View>& view = array.packed_from;
    if (!view || !view->windows.empty() || array.node->name.empty()) continue;
    program.constants.push_back({array.node->name, array.node->elements(), array.type,
                                 array.address, view->shape, view->strides, view->offset});
  }
}

// Into one allocation, which the host can back with huge pages.
std::vector<Segment> pack_constants(std::vector<Array> arrays, bool only_live) {
  std::erase_if(arrays, [&](const Array& array) {
    return !array.packed_from || (only_live && !array.is_live);
  });
  const auto room_for = [](const Array& array) { return round_up(array.bytes(), 64); };
  std::uint64_t total = 0;
  for (const Array& array : arrays) total += room_for(array);
  const auto image = std::make_shared<Buffer>(total);
  std::byte* next = image->data();
  std::vector<Segment> segments;
  for (const Array& array : arrays) {
    read_constant({array.node, array.packed_from.value()}, array.type, next);
    segments.push_back({array.address, {image, next, array.bytes()}});
    next += room_for(array);
  }
  return segments;
}

}  // namespace

Program compile(Graph& graph, const ChipConfig& chip, const CompileOptions& options) {
  lower_double_products(graph, options.precision);
  // A row is double-buffered. On its own, a reduction or scan has at most two 8-byte operands.
  const auto row_bytes = static_cast<std::int64_t>(guaranteed_tile_bytes(chip) / 2 - 2 * kKiB);
  split_long_rows(
      graph, std::min<std::int64_t>(kLongestRow, std::bit_floor<std::uint64_t>(row_bytes / 16)));
  fold_constants(graph);
  const Slice* slice = options.slice;
  if (slice != nullptr && !options.is_partitioned) partition(graph, slice->data, slice->tensor);
  if (options.precision == Precision::kBf16) mark_precise_values(graph);
  if (chip.sparsecore.count > 0) find_lookups(graph, options.precision);
  if (chip.compiler.has_reduction_passes) separate_reductions(graph);
  // Rows of sums must fit, with their operands, in VMEM and in one MXU.
  const std::int64_t product_row =
      std::min(row_bytes / 256, static_cast<std::int64_t>(chip.mxu.accumulator_size / 256));
  KernelList list = fuse(graph, options.precision, row_bytes,
                         chip.compiler.has_reduction_passes ? 0 : product_row);
  if (chip.compiler.preloads) add_preload(list, chip);

  Program program;
  CommandStream stream(chip);
  std::optional<CollectiveEmitter> collectives;
  if (slice != nullptr) collectives.emplace(stream, chip, *slice, program).plan(list);
  const MemoryPlan plan =
      place_arrays(list.arrays, chip, slice == nullptr ? 1 : slice->topology.nodes(),
                   options.reserved_hbm_bytes);
  program.hbm_bytes = plan.hbm_bytes;
  TilingCache own_tilings;
  const std::vector<KernelSchedule> schedules = schedule_kernels(
      graph, list, plan, chip, options.tilings != nullptr ? *options.tilings : own_tilings);
  if (options.listing != nullptr)
    *options.listing = list_graph(graph) + list_kernels(graph, list, schedules, chip);

  SparseEmitter sparse(stream, chip);
  const LayerNumbers layers = list_layers(graph, list, program);
  const auto begin_layer = [&](std::uint32_t layer) {
    stream.begin_layer(options.first_layer + (options.is_one_layer ? 0 : layer));
  };
  std::size_t lookup = 0;
  for (int i = 0; i <= std::ssize(list.kernels); ++i) {
    for (; lookup < list.lookups.size() && list.lookups[lookup].after_kernel < i; ++lookup) {
      begin_layer(layers.of_lookups[lookup]);
      sparse.emit(list.lookups[lookup], list.arrays);
    }
    if (i == std::ssize(list.kernels)) break;
    for (const int position :
         collectives ? collectives->starting_after(i - 1) : std::vector<int>()) {
      begin_layer(layers.of_kernels[position]);
      collectives.value().start(position, list);
    }
    begin_layer(layers.of_kernels[i]);
    const Kernel& kernel = list.kernels[i];
    if (kernel.collective != nullptr) {
      collectives.value().finish(i);
    } else if (kernel.attention != nullptr) {
      emit_attention(stream, kernel, schedules[i], list.arrays, chip);
    } else if (kernel.is_preload) {
      emit_preload(stream, kernel, list.arrays);
    } else {
      emit_kernel(stream, kernel, schedules[i], list.arrays, chip);
    }
  }
  const CommandStream::Image image = stream.finish();
  program.ram = image.bytes;
  program.entry = image.entry;

  list_tensors(graph, list.arrays, program);
  program.hbm = pack_constants(list.arrays, options.for_timing_only);
  for (const Array& array : list.arrays) {
    if (options.for_timing_only && array.packed_from)
      program.padding[array.address] = array.bytes();
  }
  return program;
}

}  // namespace tvp
