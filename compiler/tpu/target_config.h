#pragma once

#include "models/tpu/chip_config.h"

namespace tvp {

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
};

// What a program is compiled for, and how.
struct Target {
  ChipConfig chip;
  CompilerProfile profile;

  // VMEM that is always left for tiles.
  std::uint64_t guaranteed_tile_bytes() const {
    return std::min(chip.vmem.size / 2, profile.tile_memory == 0 ? kNever : profile.tile_memory);
  }
};

}  // namespace tvp
