#include "compiler/tpu/tiling/lane_cycles.h"

#include <bit>

namespace tvp {
namespace {

double real(std::uint64_t value) { return static_cast<double>(value); }

}  // namespace

double lane_cycles(const LaneProgram& program, const VpuConfig& vpu, double registers,
                   double rows) {
  double alu = 0, transcendental = 0, loads = 0, stores = 0, cross_lane = 0;
  const double levels = real(std::bit_width(vpu.lanes));
  for (const LaneInstruction& instruction : program) {
    const double bytes = static_cast<double>(size_of(instruction.type));
    const double own = instruction.per_row ? rows : registers;
    switch (instruction.step) {
      case LaneStep::kLoad:
      case LaneStep::kStore:
        (instruction.step == LaneStep::kLoad ? loads : stores) += own * bytes / 4;
        alu += bytes < 4 ? own : 0;
        break;
      case LaneStep::kMap:
        if (instruction.op == VectorOp::kCast && is_16_bit_float(instruction.type)) break;
        alu += own * info(instruction.op).alu_slots;
        transcendental += own * info(instruction.op).transcendental_slots;
        break;
      case LaneStep::kDot:
      case LaneStep::kReduce:
        alu += registers;
        cross_lane += rows;
        break;
      case LaneStep::kScan: cross_lane += registers * levels; break;
      case LaneStep::kSort: cross_lane += registers * levels * levels / 2; break;
      case LaneStep::kConstant:
      case LaneStep::kBroadcast: break;
    }
  }
  return std::max({alu / real(vpu.alus), transcendental * real(vpu.transcendental_interval),
                   loads / real(vpu.load_slots), stores / real(vpu.store_slots),
                   cross_lane * real(vpu.cross_lane_interval) / real(vpu.cross_lane_units)});
}

}  // namespace tvp
