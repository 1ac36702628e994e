#pragma once

#include <algorithm>

#include "compiler/ir/scalar/lane_program.h"
#include "compiler/ir/tensor/constant_view.h"
#include "compiler/ir/tensor/graph.h"
#include "models/numerics/matrix_product.h"

// The kernel IR: fused loop nests over flat arrays, in an order that gives the right result. It
// knows no chip. Tiles, memories and what may overlap are for a back end to choose.
namespace tvp {

struct Array {
  std::string name;  // of an input, or of a constant that the model named
  ElementType type;  // as stored
  std::int64_t elements;
  bool is_input = false, is_output = false;
  // Of a constant: its elements, in the order in which a kernel reads them.
  std::optional<ConstantView> contents = std::nullopt;
  // Of an input that stays in place from one launch to the next.
  std::optional<std::uint64_t> address = std::nullopt;
  // An address or a branch depends on what the host puts here, so a timing-only run needs it too.
  bool is_live = false;
  bool is_donated = false;        // of an input: the program may overwrite it
  std::int64_t unpadded_row = 0;  // in elements, if a back end has padded its rows

  bool is_written_by_host() const { return is_input || contents.has_value(); }
  std::uint64_t bytes() const { return elements * size_of(type); }
};

// What an operand is to its kernel.
enum class Use : std::uint8_t {
  kLeft,      // A, of the product C = A B; it has no array if a prologue makes it
  kRight,     // B, likewise
  kSums,      // C, which the lane program loads; it has no array
  kIndices,   // of the gathered operand, of a scatter, or of a lookup
  kGathered,  // a load through those indices
  kLoad,
  kStore,
  kControl,  // the one element that a Loop or an If decides by
  kSource,   // what a prologue loads
};

inline bool feeds_product(Use use) { return use == Use::kLeft || use == Use::kRight; }
inline bool is_read(Use use) { return use != Use::kSums && use != Use::kStore; }

// A back end may have a DMA move more than each run of `used` neighbouring elements: `elements` in
// all, from `before` ahead of the first.
struct MovedRow {
  std::int64_t used, before, elements;
};

struct KernelOperand {
  Use use;
  int array;  // -1 if it has none
  ElementType type;
  View view;  // over the kernel's space, if it has one
  std::optional<MovedRow> moved_row = std::nullopt;

  bool is_loaded() const { return is_read(use) && array >= 0; }
};

// What a dimension is to C[batch, m, n] = sum over k of A[batch, m, k] * B[batch, k, n]. Without a
// product, the kK dimensions make up the rows that the lane program reduces, and the rest are kM.
enum class Role : std::uint8_t { kBatch, kM, kN, kK };

inline Axes dims_with(const std::vector<Role>& roles, Role role) {
  Axes dims = all_axes(static_cast<int>(roles.size()));
  std::erase_if(dims, [&](int d) { return roles[d] != role; });
  return dims;
}

}  // namespace tvp

namespace tvp::kernel {

// At most one product, and then a lane program on its sums; or a lane program alone.
struct Nest {
  Shape space;
  std::vector<Role> roles;
  std::optional<ProductMode> product = std::nullopt;
  // Without one, the product's sums are the one store.
  LaneProgram program = {};
  // With a product: the dimensions that make up the program's rows.
  Axes product_rows = {};
  // How the indices step through the gathered operand or, if it scatters, through its one store.
  std::optional<op::Gather> gather = std::nullopt;
  bool scatters = false;  // as an op::Scatter does
  std::optional<VectorOp> combine = std::nullopt;

  Use gathered = Use::kGathered;  // or an operand of the product
  // With a product: it makes each tile of A or of B, which is its one store.
  LaneProgram prologue = {};
  // The product should run in the vector lanes, which give the same bits as an MXU.
  bool prefers_lanes = false;

  bool is_indexed(Use use) const { return gather && use == (scatters ? Use::kStore : gathered); }
  // Whether the operand is needed before the product, and not after it.
  bool precedes_product(Use use) const {
    return product && (feeds_product(use) || use == Use::kSource || use == Use::kIndices);
  }
  // Two of its tiles may write the same place.
  bool runs_in_order() const { return scatters && space[0] > 1; }
  int rank() const { return static_cast<int>(space.size()); }
  Axes dims_with(Role role) const { return tvp::dims_with(roles, role); }
};

// It loads the inputs of an op::Attention, and stores its results.
struct Attention {
  Shape space;  // by kAttentionDims
  ProductMode mode;
  AttentionPart part;
  std::int64_t window;
  bool is_masked;  // by the positions among its operands
  bool is_causal = true;
  std::shared_ptr<const ScoreChange> change = nullptr;
};

// An operator on a user's unit. It loads the inputs and then stores the results, each as the
// dimensions `rows` and one more for a row.
struct Claimed {
  std::shared_ptr<const UnitCall> call;
  Shape rows;
};

// Its operands are the table as [rows, width], the ids, any weights, and the result as [bags,
// width]. All bags have one size.
struct Lookup {
  bool takes_mean;
};

// Adds rows to a table, as the units for lookups do: the rows of each id are summed first. Its
// operands are the ids, the rows as [ids, width], the table as [rows, width], and scratch memory.
struct RowAdd {};

// These two load one whole array, and store another.
using Collective = op::Collective;
struct Copy {};

// The kernels up to the matching End are the body. It runs `count` times, or else as often as the
// first operand says. With `has_condition`, it stops once the last operand is false.
struct Loop {
  Expr iteration;
  std::optional<std::int64_t> count;
  bool has_condition;
};
// Its operand chooses between the kernels up to the matching Else, and those from there to the End.
struct If {};
struct Else {};
struct End {};

}  // namespace tvp::kernel

namespace tvp {

struct Kernel {
  std::variant<kernel::Nest, kernel::Attention, kernel::Claimed, kernel::Lookup, kernel::RowAdd,
               kernel::Collective, kernel::Copy, kernel::Loop, kernel::If, kernel::Else,
               kernel::End>
      body;
  std::vector<KernelOperand> operands = {};
  std::vector<int> origins = {};
  // An address or a branch depends on what it stores.
  bool is_live = false;

  template <class... Bodies>
  bool is() const {
    return (std::holds_alternative<Bodies>(body) || ...);
  }
  // Null if it has another body.
  template <class Body>
  const Body* as() const {
    return std::get_if<Body>(&body);
  }
  bool opens_region() const { return is<kernel::Loop, kernel::If>(); }
  bool has_product() const {
    return is<kernel::Attention>() || (is<kernel::Nest>() && as<kernel::Nest>()->product);
  }
  const KernelOperand* find(Use use) const {
    const auto found = std::ranges::find(operands, use, &KernelOperand::use);
    return found == operands.end() ? nullptr : &*found;
  }
  // The size of a dimension at run time, or else `bound`.
  Expr extent(int dim, std::int64_t bound) const;
  bool has_run_time_size() const;
};

struct KernelProgram {
  std::vector<Array> arrays;
  std::vector<Kernel> kernels;
  std::vector<Origin> origins;
  // Its run-time scalars are the variables from 0 to scalar_count - 1. The host passes `arguments`,
  // `partition` tells the chips apart, and the others count iterations.
  std::vector<Expr> arguments;
  std::int64_t scalar_count = 0;
  std::optional<Expr> partition = std::nullopt;
  std::vector<Groups> groupings = {};  // of its collectives

  // The position of the Else or End that matches the Loop, If or Else at `position`.
  int end_of_region(int position) const;
};

}  // namespace tvp
