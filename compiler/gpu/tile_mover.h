#pragma once

#include "compiler/gpu/gemm_plan.h"
#include "compiler/gpu/ptx_writer.h"

namespace tvp::gpu {

// Writes the code with which a block's threads take each tile of one operand from global memory
// into registers, and later from there into shared memory.
class TileMover {
 public:
  struct Operand {
    std::string pointer;
    std::int64_t outer, tile_outer;  // m or n
    std::string first_outer;         // of this block
    bool is_along_k;                 // its rows are
    bool is_transposed_in_shared;
    std::int64_t shared_offset;
  };

  TileMover(PtxWriter& out, const GemmPlan& plan, const Operand& operand, const std::string& thread,
            const std::string& first_k);

  std::int64_t shared_pitch() const { return shared_pitch_; }
  std::int64_t shared_end() const;

  // The next tile, of which `k_left` steps may exist. Past the matrix, it holds zeros.
  void load(const std::string& k_left);
  void store(const std::string& buffer);

 private:
  struct Chunk {
    std::int64_t row, col;  // past the thread's first
    Names words;
    std::string is_inside;  // along m or n; empty if it always is
  };

  PtxWriter& out_;
  const GemmPlan& plan_;
  Operand operand_;
  std::int64_t pitch_, bytes_, shared_element_, shared_pitch_;
  std::string address_, shared_address_, own_k_, takes_part_;
  std::vector<Chunk> chunks_;
};

}  // namespace tvp::gpu
