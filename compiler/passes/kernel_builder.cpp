#include "compiler/passes/kernel_builder.h"

#include <algorithm>
#include <ranges>

#include "compiler/ir/tensor/attention.h"
#include "compiler/passes/product_rows.h"

namespace tvp {
namespace {

using isa::Role;

std::vector<Role> roles_of(const LoopNest& nest) {
  std::vector<Role> roles;
  const std::vector<Value>& inputs = nest.steps[0].inputs;
  for (int d = 0; d < std::ssize(nest.space); ++d) {
    if (nest.along[d] && nest.has_rows()) {
      roles.push_back(Role::kK);
    } else if (nest.anchor() == Primitive::kContract && inputs[1].view.varies(d)) {
      roles.push_back(inputs[0].view.varies(d) ? Role::kBatch : Role::kN);
    } else {
      roles.push_back(Role::kM);
    }
  }
  return roles;
}

// Sums that are only stored, in their own type, need no pass through the VPU.
void drop_idle_program(Kernel& kernel) {
  const auto& program = kernel.program;
  if (!kernel.product || program.size() != 2 || program[0].type != program[1].type) return;
  kernel.program.clear();
  std::erase_if(kernel.operands,
                [](const KernelOperand& operand) { return operand.use == Use::kSums; });
}

}  // namespace

KernelBuilder::KernelBuilder(const Graph& graph, Precision precision)
    : graph_(graph), precision_(precision) {
  for (const Value& input : graph.inputs()) {
    if (input.node->primitive == Primitive::kInput) array_of(*input.node);
  }
}

int KernelBuilder::array_of(Node& node) {
  const ElementType type = stored_type(node, precision_);
  const auto [entry, is_new] =
      arrays_.emplace(std::tuple(&node, type, View{}), list_.arrays.size());
  if (is_new) list_.arrays.push_back({&node, type, node.elements()});
  return entry->second;
}

void KernelBuilder::pack(Kernel& kernel, KernelOperand& operand, const Value& value) {
  Axes order = all_axes(kernel.rank());
  if (feeds_mxu(operand.use)) {
    const auto [rows, columns] =
        operand.use == Use::kLeft ? std::pair(Role::kM, Role::kK) : std::pair(Role::kK, Role::kN);
    std::ranges::stable_sort(order, {}, [&](int d) {
      return kernel.roles[d] == rows ? 1 : kernel.roles[d] == columns ? 2 : 0;
    });
  }
  View source = value.view.compact();
  if (operand.use == Use::kGathered) {
    source.shape[kernel.gather_dim] = kernel.index_limit;
    source.strides[kernel.gather_dim] = kernel.index_stride;
  }
  source = source.permuted(order);
  operand.view = View::dense(source.shape).permuted(inverse(order));
  if (operand.use == Use::kGathered) {
    kernel.index_stride = operand.view.strides[kernel.gather_dim];
    operand.view = operand.view.sliced(kernel.gather_dim, 0, 1);
  }
  operand.view = operand.view.broadcast(kernel.space);

  operand.array = packed_array(*value.node, operand.type, source);
}

int KernelBuilder::packed_array(Node& node, ElementType type, View source) {
  merge_dimensions(Shape(source.shape), std::vector(source.rank(), 0), {&source});
  const auto [entry, is_new] =
      arrays_.emplace(std::tuple(&node, type, source), list_.arrays.size());
  if (is_new) list_.arrays.push_back({&node, type, element_count(source.shape), source});
  return entry->second;
}

void KernelBuilder::add_operand(Kernel& kernel, const VectorCode::Operand& used) {
  const int position = static_cast<int>(list_.kernels.size()) - 1;
  const auto& [use, type, value] = used;
  KernelOperand operand = {use, -1, type, value.view};
  if (value.node->is_static) {
    pack(kernel, operand, value);
  } else if (use != Use::kSums) {
    operand.array = array_of(*value.node);
  }
  if (use == Use::kStore) {
    Array& array = list_.arrays[operand.array];
    if (array.first_writer < 0) array.first_writer = position;
    array.last_writer = position;
  } else if (use != Use::kSums) {
    list_.arrays[operand.array].last_reader = position;
  }
  kernel.operands.push_back(std::move(operand));
}

void KernelBuilder::add(const LoopNest& nest, VectorCode code) {
  Kernel& kernel = list_.kernels.emplace_back();
  kernel.space = nest.space;
  kernel.roles = roles_of(nest);
  kernel.program = std::move(code.program);
  for (const Step& step : nest.steps) {
    if (std::ranges::count(kernel.origins, step.node->origin) == 0)
      kernel.origins.push_back(step.node->origin);
  }
  const Node& anchor = *nest.steps[0].node;
  if (anchor.primitive == Primitive::kContract) kernel.product = mode_of(anchor, precision_);
  if (anchor.primitive == Primitive::kGather) {
    kernel.gather_dim = static_cast<int>(std::ranges::find(nest.along, true) - nest.along.begin());
    kernel.index_limit = anchor.index_limit;
    kernel.index_stride = anchor.index_stride;
  }

  for (const VectorCode::Operand& operand : code.operands) add_operand(kernel, operand);
  if (kernel.gather_dim < 0) {
    std::vector<View*> views;
    for (KernelOperand& operand : kernel.operands) views.push_back(&operand.view);
    std::tie(kernel.space, kernel.roles) = merge_dimensions(kernel.space, kernel.roles, views);
  }
  drop_idle_program(kernel);
}

void KernelBuilder::fuse_last_rows(Node& result, std::int64_t longest_row) {
  const int position = static_cast<int>(list_.kernels.size()) - 2, passed = array_of(result);
  std::optional<Kernel> both =
      with_rows(list_.kernels[position], list_.kernels.back(), passed, longest_row);
  if (!both) return;
  list_.arrays[passed].elements = 0;
  for (const KernelOperand& operand : list_.kernels.back().operands) {
    Array& array = list_.arrays[operand.array];
    for (int* kernel : {&array.first_writer, &array.last_writer, &array.last_reader})
      *kernel = std::min(*kernel, position);
  }
  list_.kernels.pop_back();
  list_.kernels.back() = std::move(*both);
}

void KernelBuilder::add_collective(Node& node) {
  Kernel& kernel = list_.kernels.emplace_back();
  kernel.collective = &node;
  kernel.origins = {node.origin};
  for (const auto& [use, exchanged] :
       {std::pair(Use::kLoad, node.inputs[0].node), std::pair(Use::kStore, &node)}) {
    add_operand(kernel, {use, stored_type(*exchanged, precision_), {exchanged, {}}});
    list_.arrays[kernel.operands.back().array].is_exchanged = true;
  }
}

void KernelBuilder::add_attention(Node& node, Node* log_sums) {
  Kernel& kernel = list_.kernels.emplace_back();
  kernel.attention = &node;
  kernel.space = node.inputs[0].shape();
  kernel.roles.assign(kernel.rank(), Role::kBatch);
  kernel.product = mode_of(node, precision_);
  kernel.origins = {node.origin};
  for (const Value& input : node.inputs)
    add_operand(kernel, {Use::kLoad, stored_type(*input.node, precision_), input});
  for (Node* result : {&node, log_sums}) {
    for (const View& view : result != nullptr ? attention_results(*result) : std::vector<View>())
      add_operand(kernel, {Use::kStore, stored_type(*result, precision_), {result, view}});
  }
}

// An operand is kept to the end, since no kernel knows when the lookup has read it.
Lookup::Operand KernelBuilder::lookup_operand(const Value& value, Lookup& lookup) {
  Node& node = *value.node;
  if (node.is_static)
    return {packed_array(node, stored_type(node, precision_), value.view), 0,
            value.elements() / value.size(0)};
  const int index = array_of(node);
  Array& array = list_.arrays[index];
  array.last_reader = static_cast<int>(list_.kernels.size());
  lookup.after_kernel = std::max(lookup.after_kernel, array.last_writer);
  return {index, value.view.offset, value.view.strides[0]};
}

void KernelBuilder::add_lookup(Node& node) {
  Lookup lookup = {{},
                   {},
                   {},
                   array_of(node),
                   node.inputs[0].size(0),
                   node.space[1],
                   node.inputs[1].size(0),
                   node.space[0],
                   node.op == VectorOp::kDiv ? isa::Combiner::kMean : isa::Combiner::kSum,
                   node.merged_origins};
  lookup.table = lookup_operand(node.inputs[0], lookup);
  lookup.ids = lookup_operand(node.inputs[1], lookup);
  if (node.inputs.size() > 2) lookup.weights = lookup_operand(node.inputs[2], lookup);
  Array& result = list_.arrays[lookup.result];
  result.last_writer = lookup.after_kernel;
  result.first_writer = lookup.after_kernel + 1;
  list_.lookups.push_back(std::move(lookup));
}

// Whatever an index is computed from is live.
bool KernelBuilder::mark_live() {
  bool has_grown = false;
  const auto mark = [&](int array) {
    has_grown = (array >= 0 && !std::exchange(list_.arrays[array].is_live, true)) || has_grown;
  };
  for (Lookup& lookup : list_.lookups) {
    lookup.is_live = list_.arrays[lookup.result].is_live;
    mark(lookup.ids.array);
    if (lookup.is_live)
      std::ranges::for_each(std::array{lookup.table.array, lookup.weights.array}, mark);
  }
  for (Kernel& kernel : std::views::reverse(list_.kernels)) {
    kernel.is_live = std::ranges::any_of(kernel.operands, [&](const KernelOperand& operand) {
      return operand.use == Use::kStore && list_.arrays[operand.array].is_live;
    });
    for (const KernelOperand& operand : kernel.operands) {
      if (operand.use == Use::kIndices || (kernel.is_live && is_fetched(operand.use)))
        mark(operand.array);
    }
  }
  return has_grown;
}

KernelList KernelBuilder::finish() {
  for (const Output& output : graph_.outputs()) {
    if (output.value.elements() > 0) list_.arrays[array_of(*output.value.node)].is_output = true;
  }
  std::ranges::stable_sort(list_.lookups, {}, &Lookup::after_kernel);
  while (mark_live()) {
  }
  return std::move(list_);
}

}  // namespace tvp
