// What an attention kernel keeps in VMEM, and how large its tiles are.
#pragma once

#include "compiler/ir/tensor/attention.h"
#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

struct AttentionBuffer {
  std::string name, dims;
  bool holds_sums = false;  // the MXUs write it
  ElementType type = ElementType::kF32;
  const KernelOperand* operand = nullptr;  // that moves through it, in two copies

  bool has(int dim) const;
};

// Queries or keys. Each tile along it is a piece of work for one core, which steps along the other.
AttentionDim outer_dim_of(const Kernel& kernel);

// Of the operand of a ScoreChange that has this number, from 1 on.
std::string change_operand(int number);

// In bytes. A scratch value for each row has a sublane to itself, so that no unit must spread it
// over the lanes again.
std::int64_t element_pitch(const AttentionBuffer& buffer, const ChipConfig& chip);

// The operands' come first, in their order.
std::vector<AttentionBuffer> attention_buffers(const Kernel& kernel);

// Its buffers are those above. Throws InputError if no tile fits.
KernelSchedule schedule_attention(const Kernel& kernel, const Target& target,
                                  std::int64_t vmem_bytes);

}  // namespace tvp
