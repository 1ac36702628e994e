// What an attention kernel keeps in VMEM, and how large its tiles are.
#pragma once

#include "compiler/tpu/tiling/schedule.h"

namespace tvp {

// Positions in kAttentionDims.
enum AttentionDim : std::uint8_t { kBatchDim, kHeadDim, kGroupDim, kQueryDim, kKeyDim, kSizeDim };

struct AttentionBuffer {
  std::string_view name, dims;
  bool holds_sums = false;  // the MXUs write it
  ElementType type = ElementType::kF32;
  const KernelOperand* operand = nullptr;  // that moves through it, in two copies

  bool has(int dim) const;
};

// Queries or keys. Each tile along it is a piece of work for one core, which steps along the other.
AttentionDim outer_dim_of(const Kernel& kernel);

// A large tile goes as two halves that take turns, so that the MXUs work on one while the VPU works
// on the other. Each half has its own copy of the buffers that have the outer dimension.
std::int64_t halves_of(const Kernel& kernel, const Shape& tile);

// The operands' come first, in their order.
std::vector<AttentionBuffer> attention_buffers(const Kernel& kernel);

// Its buffers are those above. Throws InputError if no tile fits.
KernelSchedule schedule_attention(const Kernel& kernel, const ChipConfig& chip,
                                  std::int64_t vmem_bytes);

}  // namespace tvp
