#pragma once

#include "models/tpu/chip_config.h"

namespace tvp {

// Where a batch of products of one row or one column runs.
enum class ThinProducts : std::uint8_t { kMxu, kLanes, kQuicker };

// A compiler's habits, which are no part of any chip. Each is a `compiler.*` key, and
// docs/compiler.md describes them. The defaults are no habits at all.
struct CompilerProfile {
  std::uint64_t tile_memory = 0;
  std::uint64_t stream_rows = 0;
  bool preloads = false;
  std::uint64_t preload_cores = 64;  // the most on which it does
  bool keeps_on_chip = true;
  bool has_reduction_passes = false;
  bool wants_fewest_folds = false;
  bool tiles_attention = true;
  bool has_ring_handshakes = false;
  bool finds_attention = false;
  std::uint64_t attention_block = 0;
  bool fuses_softmax_rows = true;
  bool widens_softmax = false;
  bool has_tiled_layouts = false;
  std::uint64_t packed_axes = 8;
  bool keeps_weights_narrow = false;
  bool offloads_gathers = true;
  bool keeps_scalars_on_chip = true;
  std::uint64_t scan_window = 0;
  std::uint64_t trials = 0;
  ThinProducts thin_products = ThinProducts::kMxu;
};

// What a program is compiled for, and how.
struct Target {
  ChipConfig chip;
  CompilerProfile profile;

  bool has_our_engines() const {
    const ChipConfig ours;
    return chip.mxu_block.name == ours.mxu_block.name && chip.vpu_block.name == ours.vpu_block.name;
  }
  // VMEM that is always left for tiles.
  std::uint64_t guaranteed_tile_bytes() const {
    return std::min(chip.vmem.size / 2, profile.tile_memory == 0 ? kNever : profile.tile_memory);
  }
};

}  // namespace tvp
