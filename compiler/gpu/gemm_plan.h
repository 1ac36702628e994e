#pragma once

#include <string>

#include "models/gpu/gpu_config.h"
#include "models/gpu/lanes/types.h"

// c = a * b, all row-major, as a PTX kernel that is written for the sizes. In fp8, b is stored
// transposed, as the tensor cores need it.
namespace tvp::gpu {

struct GemmProblem {
  std::int64_t m, n, k;
  Type input;  // f32, tf32, f16, bf16, s8 or e4m3
  bool uses_tensor_cores;

  std::int64_t input_bytes() const { return bits_of(input) / 8; }
  bool is_b_transposed() const { return input == Type::kE4m3; }
};

struct GemmTile {
  std::int64_t m, n, k;
  std::int64_t own_m, own_n;  // of a thread, or on tensor cores of a warp
};

struct GemmPlan : GemmProblem {
  GemmTile tile;
  // Blocks that share a tile, each with its stretch of k. They add to c, which must be cleared.
  std::int64_t splits = 1, split_k = 0;

  std::int64_t threads() const {
    return tile.m / tile.own_m * (tile.n / tile.own_n) * (uses_tensor_cores ? 32 : 1);
  }
  // The widest load that every row of this length is aligned for.
  std::int64_t load_bytes(std::int64_t row) const;
};

GemmPlan plan_gemm(const GemmProblem& problem, const GpuConfig& config);

inline constexpr std::int64_t kClearingThreads = 256;

// `gemm(a, b, c)` takes a grid of n's tiles, m's tiles and the splits. `clear(c)` takes a thread
// for each four elements, and c is padded to that.
std::string gemm_ptx(const GemmPlan& plan);

}  // namespace tvp::gpu
