#include "models/tpu/vpu/vpu_engine.h"

#include <cstring>
#include <list>

#include "models/tpu/vpu/vector_program.h"

namespace tvp {
namespace {

using isa::VectorCommand;
using isa::VectorInstruction;
using isa::VectorStep;

// Each element once, however often the tile repeats it.
Strided walk_of(const VectorCommand& command, const isa::Operand& operand) {
  Strided walk(size_of(operand.type));
  for (int d = 0; d < command.rank; ++d) {
    if (operand.strides[d] != 0) walk.add_loop(command.extents[d], operand.strides[d]);
  }
  return walk;
}

bool is_empty(const VectorCommand& command) {
  return std::ranges::count(std::span(command.extents).first(command.rank), 0) > 0;
}

}  // namespace

void VpuEngine::add_up(StreamedSum& sum, Cycles now) {
  VectorCommand command = {};
  command.rank = 1;
  command.extents[0] = sum.elements;
  command.operand_count = sum.terms + 1;
  std::array<VectorOperand, isa::kMaxVectorOperands> operands;
  std::list<TileData> terms;
  const auto append = [&](VectorStep step, std::array<std::uint8_t, 3> inputs,
                          std::uint64_t operand) {
    command.program.at(command.instruction_count) = {
        step,
        step == VectorStep::kMap ? VectorOp::kAdd : VectorOp{},
        step == VectorStep::kMap && is_float(sum.type) ? ElementType::kF32 : sum.type,
        0,
        inputs,
        0,
        operand};
    return command.instruction_count++;
  };
  std::uint8_t total = 0;
  for (int i = 0; i <= sum.terms; ++i) {
    command.operands.at(i) = {0, sum.type, {}, {static_cast<std::int32_t>(size_of(sum.type))}};
    const std::uint8_t term =
        i < sum.terms ? append(VectorStep::kLoad, {}, i) : append(VectorStep::kStore, {total}, i);
    if (i > 0 && i < sum.terms) total = append(VectorStep::kMap, {total, term}, 0);
  }
  if (!sum.values.empty()) {
    const std::size_t bytes = sum.elements * size_of(sum.type);
    for (int i = 0; i < sum.terms; ++i) {
      Buffer copy(bytes);
      std::memcpy(copy.data(), sum.values[i], bytes);
      operands.at(i).loaded = &terms.emplace_back(std::move(copy));
    }
    operands.at(sum.terms).stored = Buffer(bytes);
    evaluate_vector_command(command, operands);
    sum.result = std::make_shared<TileData>(std::move(operands.at(sum.terms).stored));
  }
  const VectorCost cost = vector_cost(config_, command);
  sum.busy = cost.issue;
  lent_until_ =
      std::max({lent_until_, sum.streaming_since, ready_at_ == kNever ? now : ready_at_}) +
      cost.issue;
  sum.done_at = std::max(now, lent_until_) + cost.latency;
}

void VpuEngine::start(Job& job) {
  const auto& command = job.as<VectorCommand>();
  check_vector_command(command);
  ready_at_ = kNever;
  if (is_empty(command)) return;
  for (const VectorInstruction& instruction : program_of(command)) {
    if (instruction.step != VectorStep::kLoad) continue;
    const isa::Operand& operand = command.operands[instruction.immediate];
    job.add_read(operand.offset, {walk_of(command, operand)});
  }
}

bool VpuEngine::execute(Job& job, Cycles now) {
  const auto& command = job.as<VectorCommand>();
  ready_at_ = job.results_at = now;
  if (is_empty(command)) return true;

  std::array<VectorOperand, isa::kMaxVectorOperands> operands;
  std::vector<std::uint64_t> stores;
  auto read = job.reads.begin();
  for (const VectorInstruction& instruction : program_of(command)) {
    if (instruction.step == VectorStep::kLoad)
      operands[instruction.immediate].loaded = (read++)->data.get();
    if (instruction.step == VectorStep::kStore) stores.push_back(instruction.immediate);
  }
  if (job.moves_data) {
    for (const std::uint64_t i : stores)
      operands[i].stored = Buffer(walk_of(command, command.operands[i]).bytes());
    evaluate_vector_command(command, operands);
  }
  for (const std::uint64_t i : stores) {
    job.add_write(command.operands[i].offset,
                  {.walk = walk_of(command, command.operands[i]), .streaming_since = job.start},
                  std::move(operands[i].stored));
  }

  const VectorCost cost = vector_cost(config_, command);
  ready_at_ = std::max(now, job.start + cost.issue);
  job.events[Event::kVectorOp] = cost.lane_operations;
  job.results_at = ready_at_ + cost.latency;
  return true;
}

}  // namespace tvp
