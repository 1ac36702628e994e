#include "models/tpu/vpu/vpu_engine.h"

#include "support/archive.h"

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

// The job's reads and writes are in the order of the program's loads and stores.
void evaluate(Job& job, LaneBackend* lane) {
  const auto& command = job.as<VectorCommand>();
  std::array<VectorOperand, isa::kMaxVectorOperands> operands;
  auto read = job.reads.begin();
  auto write = job.writes.begin();
  for (const VectorInstruction& instruction : program_of(command)) {
    if (instruction.step == VectorStep::kLoad)
      operands[instruction.immediate].loaded = (read++)->data.get();
    if (instruction.step == VectorStep::kStore)
      operands[instruction.immediate].stored = Buffer((write++)->pattern.bytes());
  }
  evaluate_vector_command(command, operands, lane);
  write = job.writes.begin();
  for (const VectorInstruction& instruction : program_of(command)) {
    if (instruction.step == VectorStep::kStore)
      (write++)->data =
          std::make_shared<TileData>(std::move(operands[instruction.immediate].stored));
  }
}

}  // namespace

void VpuEngine::start(Job& job) {
  const auto& command = job.as<VectorCommand>();
  check_vector_command(command);
  awaits_operands_ = true;
  if (is_empty(command)) return;
  for (const VectorInstruction& instruction : program_of(command)) {
    if (instruction.step != VectorStep::kLoad && instruction.step != VectorStep::kStore) continue;
    const isa::Operand& operand = command.operands[instruction.immediate];
    instruction.step == VectorStep::kLoad
        ? job.add_read(operand.offset, {walk_of(command, operand)})
        : job.add_streamed_write(operand.offset, {walk_of(command, operand)}, job.start);
  }
  cost_ = vector_cost(config_, command);
  take_turn(cost_.issue, job.start);
}

bool VpuEngine::execute(Job& job, Cycles now) {
  awaits_operands_ = false;
  slots_free_at_ = std::max(slots_free_at_, now);
  job.results_at = now;
  if (is_empty(job.as<VectorCommand>())) return true;

  if (job.moves_data) evaluate(job, lane_);
  const auto& command = job.as<VectorCommand>();
  const auto [outer, length, inner] = rows_of(command);
  job.macs = outer * length * inner *
             std::ranges::count(program_of(command), VectorStep::kDot, &VectorInstruction::step);
  job.events[Event::kVectorOp] = cost_.lane_operations;
  job.results_at = std::max(now, job.start + cost_.issue) + cost_.latency;
  return true;
}

void VpuEngine::checkpoint(Archive& archive) { archive(awaits_operands_, cost_, slots_free_at_); }

}  // namespace tvp
