#pragma once

#include <vector>

#include "models/gpu/gpu_config.h"
#include "models/gpu/lanes/types.h"
#include "models/numerics/tensor_dot.h"

// Which lane holds which element of a matrix, worked out once for each instruction.
namespace tvp::gpu {

enum class Role : std::uint8_t { kA, kB, kC };

struct MatrixForm {
  int m = 0, n = 0, k = 0;
  bool is_wmma = false;
  bool is_on_volta = false;
  bool is_a_by_rows = true, is_b_by_rows = false;  // of mma.m8n8k4

  // That PTX names for a fragment, a 64-bit register counting as two.
  int rows_of(Role role, Type type) const;
};

struct Fragment {
  Type type;
  int rows;  // that are read; on later chips, the rest of a wmma fragment repeats these
  // For each element of the padded matrix, its number among those of the rows, or one past them.
  std::vector<std::uint16_t> holders;
};

// result = left * right + addend, for each of `batches`. Where n is narrow, it is the transpose.
struct MatrixProduct {
  std::size_t m, n, k, batches;
  bool is_transposed;
  Fragment left, right, addend, result;
  TensorRule rule = {};
  bool saturates = false;

  std::uint64_t macs() const { return m * n * k * batches; }
};

MatrixProduct product_of(const MatrixForm& form, Type d, Type a, Type b, Type c);

TensorRule tensor_rule(const TensorConfig& config, FloatFormat input, FloatFormat output);

// A matrix moves in chunks, one for each lane and round: down its lines, and then along them.
struct MatrixTransfer {
  static constexpr int kChunkWords = 4;

  int lines, line_bytes, chunk_bytes;
  bool has_lane_addresses;  // or one address and a stride
  int element_bytes;
  // For each element of the registers, its number among those of the chunks' words.
  std::vector<std::uint16_t> sources;

  int chunks() const { return lines * line_bytes / chunk_bytes; }
};

MatrixTransfer wmma_transfer(const MatrixForm& form, Role role, Type type, bool is_by_rows);
MatrixTransfer ldmatrix_transfer(int matrices, bool transposes);

}  // namespace tvp::gpu
