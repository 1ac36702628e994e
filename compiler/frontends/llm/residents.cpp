#include "compiler/frontends/llm/residents.h"

#include "models/isa/address_map.h"

namespace tvp::llm {

std::uint64_t Residents::own_bytes(const Resident& resident) const {
  const ProgramTensor& tensor = resident.tensor;
  return split_.elements_on_a_chip(tensor.shape, tensor.blocks) * size_of(tensor.stored);
}

Value Residents::input(Graph& graph, Resident resident) {
  const ElementType stored = resident.tensor.stored;
  const bool holds_reals = is_float(stored) || stored == ElementType::kI8;
  const auto [entry, is_new] = addresses_.emplace(resident.tensor.name, isa::kHbm + bytes_);
  resident.tensor.address = entry->second;
  Value value = graph.add_input({.name = resident.tensor.name, .address = entry->second},
                                holds_reals ? ElementType::kF32 : stored, resident.tensor.shape);
  shardings_[value.node] = resident.tensor.blocks;
  value.node->storage = {stored, stored == ElementType::kF32};
  if (is_new)
    bytes_ = std::min(
        bytes_ + round_up(own_bytes(residents_.emplace_back(std::move(resident))), kKiB), bit(60));
  return value;
}

std::uint64_t Residents::bytes_for(Use use) const {
  std::uint64_t total = 0;
  for (const Resident& resident : residents_)
    total += resident.use == use ? own_bytes(resident) : 0;
  return total;
}

void keep_written(const Value& written) {
  written.graph().add_output("", {written.node, View::dense(written.node->space)});
}

}  // namespace tvp::llm
