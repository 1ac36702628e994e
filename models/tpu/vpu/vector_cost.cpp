// A tile lies in registers with one dimension across the lanes, and the rest across the sublanes. A
// one-dimensional tile wraps around. The slots work side by side, so the fullest one sets the time.
// Waiting for VMEM's ports can add to it.
#include <algorithm>
#include <bit>

#include "models/tpu/vpu/sort_network.h"
#include "models/tpu/vpu/vector_program.h"

namespace tvp {
namespace {

using isa::VectorCommand;
using isa::VectorInstruction;
using isa::VectorStep;

// The ALUs have no float64, so each word of it takes this many steps of float32. Our assumption.
constexpr std::uint64_t kDoubleSteps = 8;
// Of the register file, for a row that waits for its own reduction. A v2 has 32 in all.
constexpr std::uint64_t kRegistersForARow = 32;

// A bit for each dimension along which a value differs.
using Dims = unsigned;

constexpr std::uint64_t words_of(ElementType type) { return size_of(type) == 8 ? 2 : 1; }

// The 32-bit words of each element that a sort compares, and those that it moves. The first of the
// sorts that share a network pays for the keys, and each other for its own value.
std::pair<std::uint64_t, std::uint64_t> sorted_words(const VectorCommand& command,
                                                     const VectorInstruction& sort) {
  const auto words = [&](std::uint8_t input) { return words_of(command.program[input].type); };
  const auto [value, key, second_key] = sort.inputs;
  const bool is_first =
      std::none_of(command.program.data(), &sort,
                   [&](const VectorInstruction& other) { return share_comparisons(other, sort); });
  const std::uint64_t keys =
      is_first ? words(key) + (second_key == key ? 0 : words(second_key)) : 0;
  return {keys, keys + (value == key || value == second_key ? 0 : words(value))};
}

// The slots that a command takes with one choice of the dimension across the lanes.
class IssueSlots {
 public:
  IssueSlots(const VpuConfig& config, const VectorCommand& command, int lane_dim)
      : config_(config),
        command_(command),
        lane_dim_(lane_dim),
        all_(bit(command.rank) - 1),
        row_(bit(command.row_end) - bit(command.row_begin)),
        latency_(config.latency) {
    for (std::size_t position = 0; position < command.instruction_count; ++position) {
      const std::uint64_t crossed = cross_lane_;
      dims_.at(position) = add(command.program[position]);
      if (cross_lane_ > crossed) latency_ += config.cross_lane_latency;
      if (command.program[position].step == VectorStep::kReduce) last_reduction_ = position;
    }
  }

  VectorCost cost() const {
    return {
        std::max({Cycles{1}, chain_, ceil_div(alu_, config_.alus),
                  ceil_div(loads_, config_.load_slots), ceil_div(stores_, config_.store_slots),
                  transcendental_ * config_.transcendental_interval,
                  ceil_div(cross_lane_ * config_.cross_lane_interval, config_.cross_lane_units)}),
        latency_, (alu_ + transcendental_ + cross_lane_) * config_.lanes * config_.sublanes};
  }
  // Whether no other choice could do much better.
  bool is_natural() const {
    const std::uint64_t width = command_.rank == 0 ? 1 : command_.extents[lane_dim_];
    return !shuffles_ && 4 * width >= 3 * round_up(width, config_.lanes);
  }

 private:
  bool crosses_lanes(Dims dims) const { return (dims >> lane_dim_ & 1) != 0; }

  // A value is worked out once for all the positions that share it.
  std::uint64_t registers(Dims dims) const {
    std::uint64_t sublanes = 1;
    for (int d = 0; d < command_.rank; ++d) {
      if ((dims >> d & 1) != 0)
        sublanes *=
            d == lane_dim_ ? ceil_div(command_.extents[d], config_.lanes) : command_.extents[d];
    }
    return ceil_div(sublanes, config_.sublanes);
  }

  Dims add(const VectorInstruction& instruction) {
    Dims dims = 0;
    for (int i = 0; i < isa::input_count(instruction); ++i) {
      dims |= dims_.at(instruction.inputs.at(i));
      reload_if_spilled(instruction.inputs.at(i));
    }
    const std::uint64_t words = words_of(instruction.type);
    const std::uint64_t steps = words * (instruction.type == ElementType::kF64 ? kDoubleSteps : 1);
    switch (instruction.step) {
      case VectorStep::kLoad:
      case VectorStep::kStore: return add_access(instruction);
      case VectorStep::kMap: add_map(instruction, dims, steps); return dims;
      case VectorStep::kDot: alu_ += registers(all_); [[fallthrough]];
      case VectorStep::kReduce:
        alu_ += steps * registers(all_);
        if (crosses_lanes(row_)) cross_lane_ += words * registers(all_ & ~row_);
        return all_ & ~row_;
      case VectorStep::kScan: {
        const std::uint64_t shifts = crosses_lanes(row_) ? std::bit_width(config_.lanes - 1) : 0;
        alu_ += steps * registers(all_) * (1 + shifts);
        cross_lane_ += words * registers(all_) * shifts;
        return all_;
      }
      case VectorStep::kSort: add_sort(instruction); return all_;
      case VectorStep::kBroadcast:  // a register that is read again
        if (crosses_lanes(row_) && last_reduction_ > 0) spilled_before_ = last_reduction_;
        return dims;
      case VectorStep::kConstant: break;  // an immediate
    }
    return 0;
  }

  // A long row does not stay in registers until its reduction is known.
  void reload_if_spilled(std::size_t value) {
    if (value >= spilled_before_ || dims_.at(value) != all_ ||
        rows_of(command_).length <= kRegistersForARow * config_.lanes)
      return;
    const VectorInstruction& source = command_.program.at(value);
    loads_ += words_of(source.type) * registers(all_);
    if (source.step != VectorStep::kLoad) stores_ += words_of(source.type) * registers(all_);
  }

  Dims add_access(const VectorInstruction& access) {
    const isa::Operand& operand = command_.operands[access.immediate];
    const auto bytes = static_cast<std::uint64_t>(size_of(access.type));
    Dims dims = 0;
    bool is_dense = false;
    for (int d = 0; d < command_.rank; ++d) {
      if (operand.strides[d] == 0 || command_.extents[d] == 1) continue;
      dims |= bit(d);
      is_dense = is_dense || std::cmp_equal(operand.strides[d], bytes);
    }
    // A dot product has no registers to spare for a tile of either operand, and loads each term.
    const bool is_term =
        std::ranges::count(program_of(command_), VectorStep::kDot, &VectorInstruction::step) > 0 &&
        access.per_row == 0;
    const std::uint64_t own =
        words_of(access.type) * registers(is_term && crosses_lanes(dims) ? all_ : dims);
    const bool loads = access.step == VectorStep::kLoad;
    // Narrow types move several registers' worth at once. An ALU unpacks one, or packs two.
    const std::uint64_t packed = ceil_div(own * std::min<std::uint64_t>(bytes, 4), 4);
    (loads ? loads_ : stores_) += packed;
    if (bytes < 4) alu_ += loads ? own : ceil_div(own, 2);
    // The cross-lane units turn what is not contiguous along the lanes. They also spread a value
    // for each sublane over its lanes, unless it lies in VMEM that way.
    if (crosses_lanes(dims) ? std::cmp_not_equal(operand.strides[lane_dim_], bytes)
                            : loads && is_dense) {
      cross_lane_ += packed;
      shuffles_ = shuffles_ || crosses_lanes(dims);
    }
    return dims;
  }

  void add_map(const VectorInstruction& map, Dims dims, std::uint64_t steps) {
    const ElementType source = command_.program[map.inputs[0]].type;
    // To round to a 16-bit float is part of the operation that gives the value.
    if (map.op == VectorOp::kCast && is_16_bit_float(map.type) && is_float(source) &&
        source != ElementType::kF64)
      return;
    alu_ += steps * registers(dims) * static_cast<std::uint64_t>(info(map.op).alu_slots);
    // A division multiplies by a reciprocal.
    if (map.op == VectorOp::kDiv) dims = dims_.at(map.inputs[1]);
    transcendental_ +=
        steps * registers(dims) * static_cast<std::uint64_t>(info(map.op).transcendental_slots);
  }

  void add_sort(const VectorInstruction& sort) {
    const SortNetwork network =
        sort_network(config_, isa::sort_order(sort.immediate), rows_of(command_));
    const auto [compared, moved] = sorted_words(command_, sort);
    // Each word of the keys takes a less, an equal and a combination of the two; each word that
    // moves takes a select, once its partner has been brought beside it.
    alu_ += (3 * compared + moved) * network.compared + moved * network.across_sublanes;
    cross_lane_ += moved * network.across_lanes;
    if (!crosses_lanes(row_) || command_.extents[lane_dim_] % config_.lanes != 0)
      cross_lane_ += 2 * moved * registers(all_);  // to pack the rows, and unpack them
    loads_ += 2 * moved * network.spilled;
    stores_ += moved * network.spilled;
    if (compared > 0) chain_ += network.depth * config_.cross_lane_latency;
  }

  const VpuConfig& config_;
  const VectorCommand& command_;
  int lane_dim_;
  Dims all_, row_;
  std::array<Dims, isa::kMaxVectorInstructions> dims_ = {};  // of each value
  std::uint64_t alu_ = 0, loads_ = 0, stores_ = 0, transcendental_ = 0, cross_lane_ = 0;
  Cycles latency_;
  Cycles chain_ = 0;  // of a sort's stages, which too few registers cannot overlap
  std::size_t last_reduction_ = 0, spilled_before_ = 0;
  bool shuffles_ = false;
};

}  // namespace

// The innermost dimension goes across the lanes, unless another is quicker even with the shuffles
// that it needs. That is a choice of the code that a real compiler makes for the command.
VectorCost vector_cost(const VpuConfig& config, const VectorCommand& command) {
  const int innermost = std::max(command.rank - 1, 0);
  const IssueSlots natural(config, command, innermost);
  VectorCost best = natural.cost();
  const auto has = [&](VectorStep step) {
    return std::ranges::count(program_of(command), step, &VectorInstruction::step) > 0;
  };
  if (natural.is_natural() || has(VectorStep::kSort)) return best;
  for (int d = 0; d < innermost; ++d) {
    // The terms of a dot product go in order, and so cannot lie side by side.
    if (has(VectorStep::kDot) && is_row_dim(command, d)) continue;
    const VectorCost other = IssueSlots(config, command, d).cost();
    if (other.issue + other.latency < best.issue + best.latency) best = other;
  }
  return best;
}

}  // namespace tvp
