#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "compiler/ir/tensor/graph.h"
#include "models/isa/commands.h"

namespace tvp {

enum class Precision : std::uint8_t {
  kDeclared,  // each value is stored in its own type; one MXU pass
  kBf16,      // float32 is stored in bf16, but see precise_values.h; one pass
  kMixed,     // 16-bit floats are stored in fp32; one pass
  kFp32,      // the same, with six passes
  kFp8,       // for a lone product: its inputs are stored in fp8
};

// A flat array in the chip's memories.
struct Array {
  Node* node;
  ElementType type;  // as stored
  std::int64_t elements;
  // For a constant: the view of the node whose elements it holds, in order.
  std::optional<View> packed_from = std::nullopt;
  // Kernels, by position. -1 for an array that the host writes.
  int first_writer = -1;
  int last_writer = -1;
  int last_reader = -1;
  // Of a lookup's result: it exists once each SparseCore has completed so many commands.
  int sparse_count = 0;
  bool is_output = false;
  bool is_preloaded = false;  // the copy in VMEM of one in HBM
  bool is_exchanged = false;  // a collective reads or writes it
  // Other chips may run ahead, and write it from this kernel on.
  std::optional<int> reserved_from = std::nullopt;
  bool is_live = false;  // an address depends on it
  std::uint64_t address = 0;

  std::uint64_t bytes() const { return elements * size_of(type); }
};

// What an operand is to its kernel.
enum class Use : std::uint8_t {
  kLeft,     // the MXU's A
  kRight,    // the MXU's B
  kSums,     // the MXU's C, which the VPU loads; it never leaves VMEM
  kIndices,  // of the gathered operand
  kGathered,
  kLoad,
  kStore,
};

struct KernelOperand {
  Use use;
  int array;  // -1 for kSums
  ElementType type;
  View view;  // over the kernel's space
};

// One fused loop nest: at most one contraction, then a VPU program on its sums; or a VPU program
// alone, whose rows are the kK dimensions.
struct Kernel {
  Shape space;
  std::vector<isa::Role> roles;
  std::optional<ProductMode> product;
  // In place of loops. A collective has one load and one store, and only ends at its own position.
  const Node* collective = nullptr;
  int starts_after = -1;
  int scratch = -1;  // an array
  const Node* attention = nullptr;
  bool is_preload = false;  // one array is copied to another
  // With a product: the dimensions that make up its program's rows.
  Axes product_rows;
  // Loads and stores name these by position. Without a program, the MXU writes the one store.
  std::vector<KernelOperand> operands;
  std::vector<isa::VectorInstruction> program;
  // With a kGathered operand.
  int gather_dim = -1;
  std::int64_t index_limit = 0;
  std::int64_t index_stride = 0;
  std::vector<int> origins;
  bool is_live = false;

  bool has_loops() const { return collective == nullptr && attention == nullptr && !is_preload; }
  int rank() const { return static_cast<int>(space.size()); }
  Axes dims_with(isa::Role role) const {
    Axes dims = all_axes(rank());
    std::erase_if(dims, [&](int d) { return roles[d] != role; });
    return dims;
  }
  const KernelOperand* find(Use use) const {
    const auto found = std::ranges::find(operands, use, &KernelOperand::use);
    return found == operands.end() ? nullptr : &*found;
  }
};

// Bags of one size, for the SparseCores. They run beside the kernels: from when their operands
// exist, until a kernel needs the result.
struct Lookup {
  struct Operand {
    int array = -1;
    std::int64_t offset = 0, stride = 0;  // in elements
  };

  Operand table, ids, weights;
  int result;
  std::int64_t table_rows, width, ids_count, bags;
  isa::Combiner combiner;
  std::vector<int> origins;
  int after_kernel = -1;
  bool is_live = false;
};

// Kernels and lookups in the order in which they start.
struct KernelList {
  std::vector<Array> arrays;
  std::vector<Kernel> kernels;
  std::vector<Lookup> lookups;
};

inline bool widens_halves(Precision precision) {
  return precision == Precision::kMixed || precision == Precision::kFp32;
}

inline ProductMode mode_of(const Node& product, Precision precision) {
  if (!is_float(product.type)) return ProductMode::kInt8;
  if (precision == Precision::kFp8) return ProductMode::kFp8;
  // A product of constants that is too large to fold is as accurate as a folded one.
  const auto is_constant = [](const Value& operand) { return operand.node->is_static; };
  if (std::ranges::all_of(product.inputs, is_constant)) return ProductMode::kFp32;
  return precision == Precision::kFp32 ? ProductMode::kFp32 : ProductMode::kBf16;
}

inline bool feeds_mxu(Use use) { return use == Use::kLeft || use == Use::kRight; }
inline bool is_fetched(Use use) { return use != Use::kSums && use != Use::kStore; }

}  // namespace tvp
