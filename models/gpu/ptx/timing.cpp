#include <cmath>

#include "models/gpu/ptx/instruction.h"

namespace tvp::gpu {
namespace {

using Class = std::uint64_t ByClass::*;

// The machine instructions that stand for one of PTX: how many, how many in their longest chain,
// and how many more go to the special-function unit. The longer sequences are our assumptions.
struct Cost {
  Class of;
  std::uint16_t count = 1, depth = 1, specials = 0;
};

constexpr Cost kFree = {&ByClass::integer, 0, 0};

Cost real_cost(const Operation& operation) {
  using enum Opcode;
  const bool is_double = operation.type == Type::kF64;
  const Class own = is_double                                   ? &ByClass::fp64
                    : bits_of(element_of(operation.type)) == 16 ? &ByClass::fp16
                                                                : &ByClass::fp32;
  switch (operation.opcode) {
    case kAbs:
    case kNeg: return kFree;
    case kDiv: return operation.is_approximate ? Cost{own, 1, 1, 1} : Cost{own, 8, 6, 1};
    case kRcp:
    case kSqrt:
    case kRsqrt:
      if (operation.is_approximate && (!is_double || operation.flushes)) return {&ByClass::special};
      return is_double ? Cost{own, 8, 6, 1} : Cost{own, 5, 3, 1};
    case kSin:
    case kCos:
    case kLg2:
    case kEx2:
    case kTanh: return {&ByClass::special};
    default: return {own};
  }
}

Cost conversion_cost(const Operation& operation) {
  const Type to = operation.type, from = operation.source;
  if (!is_real(to) && !is_real(from)) return {&ByClass::integer};
  const bool is_exact =
      is_real(from) && to == Type::kF32 && from != Type::kF64 && !operation.is_integral;
  return {is_exact || to == Type::kTf32 ? &ByClass::fp32 : &ByClass::special};
}

Cost integer_cost(const Operation& operation, std::optional<std::uint32_t> factor) {
  using enum Opcode;
  const bool is_wide = bits_of(operation.type) == 64;
  switch (operation.opcode) {
    case kMul:
    case kMad:
      if (is_wide) return {&ByClass::multiply, 3};
      if (operation.part == Part::kHigh || !std::has_single_bit(factor.value_or(0)))
        return {&ByClass::multiply};
      // An address's scaling is part of the addition that follows.
      return operation.part == Part::kWide && operation.opcode == kMul ? kFree
                                                                       : Cost{&ByClass::integer};
    case kDp4a:
    case kDp2a: return {&ByClass::multiply};
    case kDiv:
    case kRem:
      return is_wide ? Cost{&ByClass::integer, 70, 45, 3} : Cost{&ByClass::integer, 18, 14, 3};
    case kPopc:
    case kClz:
    case kBrev:
    case kBfind: return {&ByClass::special, static_cast<std::uint16_t>(is_wide ? 2 : 1)};
    default: return {&ByClass::integer, static_cast<std::uint16_t>(is_wide ? 2 : 1)};
  }
}

Cost cost_of(const Instruction& instruction, std::optional<std::uint32_t> factor) {
  using enum Opcode;
  const Operation& operation = instruction.operation;
  if (instruction.kind == Kind::kSpecial) return {&ByClass::integer};
  // The register allocator makes a copy needless.
  if (operation.opcode == kMov)
    return is_constant(instruction.reads[0]) || instruction.is_guarded ? Cost{&ByClass::integer}
                                                                       : kFree;
  if (operation.opcode == kCvt) return conversion_cost(operation);
  if (operation.opcode == kSelp || operation.opcode == kSlct)
    return {&ByClass::integer, static_cast<std::uint16_t>(instruction.writes.size())};
  return is_real(operation.type) ? real_cost(operation) : integer_cost(operation, factor);
}

std::uint32_t ticks_for(Pipe pipe, double cycles_of_an_sm, const GpuConfig& config) {
  const std::uint64_t parts = is_shared(pipe, config) ? 1 : config.issue.schedulers;
  return static_cast<std::uint32_t>(
      std::ceil(cycles_of_an_sm * static_cast<double>(parts * kTicksPerCycle) - 1e-6));
}

std::uint32_t warp_ticks(Pipe pipe, std::uint64_t lanes, const GpuConfig& config) {
  return ticks_for(pipe, kWarpSize / static_cast<double>(lanes), config);
}

Timing arithmetic_timing(Cost cost, const GpuConfig& config) {
  if (cost.count == 0) return {};
  const bool is_integer = cost.of == &ByClass::integer || cost.of == &ByClass::multiply;
  const Pipe pipe = cost.of == &ByClass::fp64                ? Pipe::kFp64
                    : cost.of == &ByClass::special           ? Pipe::kSpecial
                    : is_integer && config.lanes.integer > 0 ? Pipe::kInteger
                                                             : Pipe::kFp32;
  const std::uint64_t lanes = config.lanes.*cost.of > 0 ? config.lanes.*cost.of : config.lanes.fp32;
  const std::uint32_t each = warp_ticks(pipe, lanes, config);
  const std::uint64_t latency = config.latency.*cost.of;
  return {.pipe = pipe,
          .slots = static_cast<std::uint16_t>(cost.count + cost.specials),
          .ticks = cost.count * each,
          .special_ticks = cost.specials * warp_ticks(Pipe::kSpecial, config.lanes.special, config),
          .latency = static_cast<std::uint32_t>(
              std::max(cost.depth * latency, (cost.count - 1) * each / kTicksPerCycle + latency) +
              cost.specials * config.latency.special)};
}

// The steps of a product follow each other through the tensor cores, and the last then drains.
Timing product_timing(const MatrixProduct& product, const GpuConfig& config, std::uint64_t clock) {
  const int bits = bits_of(product.left.type);
  const std::uint64_t work = product.macs() * (bits == 64 ? 256 : bits) / 16;  // in fp16's terms
  const std::uint32_t ticks =
      ticks_for(Pipe::kTensor, static_cast<double>(work) / config.tensor_rate(clock), config);
  const Type sums = product.result.type;
  const std::uint64_t drain = sums == Type::kF16   ? config.tensor.fp16_latency
                              : sums == Type::kS32 ? config.tensor.integer_latency
                                                   : config.tensor.fp32_latency;
  return {.pipe = Pipe::kTensor,
          .slots = static_cast<std::uint16_t>(ceil_div(work, config.tensor.step_macs)),
          .ticks = ticks,
          .latency = static_cast<std::uint32_t>(ticks / kTicksPerCycle + drain)};
}

}  // namespace

bool is_shared(Pipe pipe, const GpuConfig& config) {
  // A unit of very few lanes is not worth cutting up.
  if (pipe == Pipe::kFp64 && config.lanes.fp64 < 4 * config.issue.schedulers) return true;
  return !config.issue.is_partitioned || pipe >= Pipe::kLoadStore ||
         (pipe == Pipe::kSpecial && config.lanes.special < 4 * config.issue.schedulers);
}

Timing timing_of(const Instruction& instruction, std::optional<std::uint32_t> factor,
                 const GpuConfig& config, std::uint64_t clock) {
  if (instruction.is_folded || instruction.kind == Kind::kNothing) return {};
  if (instruction.kind <= Kind::kSpecial)
    return arithmetic_timing(cost_of(instruction, factor), config);
  if (instruction.kind == Kind::kProduct)
    return product_timing(*instruction.product, config, clock);
  if (instruction.kind > Kind::kExchange) return {.slots = 1};
  if (instruction.kind == Kind::kExchange && instruction.exchange > Exchange::kIndex)
    return arithmetic_timing(
        {instruction.exchange > Exchange::kBallot && instruction.exchange != Exchange::kSync
             ? &ByClass::special
             : &ByClass::integer},
        config);
  // For a load, this latency is only what the compiler plans for.
  const bool is_near = instruction.space == Space::kShared || instruction.kind == Kind::kExchange;
  const bool is_constant = instruction.space == Space::kConst || instruction.space == Space::kParam;
  return {.pipe = is_near || is_constant ? Pipe::kLoadStore : Pipe::kGlobal,
          .slots = static_cast<std::uint16_t>(
              instruction.transfer ? ceil_div(instruction.transfer->chunks(), kWarpSize) : 1),
          .ticks = warp_ticks(Pipe::kLoadStore, config.load_store_lanes, config),
          .latency = static_cast<std::uint32_t>(is_near       ? config.shared.latency
                                                : is_constant ? config.constant.latency
                                                              : config.l2.latency)};
}

}  // namespace tvp::gpu
