#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "models/numerics/element_type.h"
#include "models/numerics/matrix_product.h"
#include "models/numerics/sort_lanes.h"
#include "models/numerics/vector_op.h"

// The descriptors that a scalar core pushes into the units' queues, as they lie in memory.
// Dimensions go from outermost to innermost, and strides are in bytes. Reserved fields, and the
// entries of an array past its count, must be zero.
namespace tvp::isa {

static_assert(std::endian::native == std::endian::little);

inline constexpr int kMaxRank = 8;
inline constexpr int kMaxWaits = 6;
inline constexpr int kMaxVectorOperands = 8;
inline constexpr int kMaxVectorInstructions = 64;
inline constexpr std::uint32_t kMaxLayers = 1 << 20;
// The most elements in one tile or operand, broadcast and overlapping ones included.
inline constexpr std::int64_t kMaxTileElements = 1 << 25;

// What follows the header of a kUnit command is up to the user's unit.
enum class CommandKind : std::uint8_t { kSync = 1, kDma, kMatrix, kVector, kSparse, kUnit };

// The command starts once flags [flag, flag + span) of its core have all reached `threshold`.
struct Wait {
  std::uint8_t flag;
  std::uint8_t span;  // 0: no wait
  std::uint16_t reserved;
  std::uint32_t threshold;
};

inline constexpr std::uint8_t kOwnCore = 0xFE;
inline constexpr std::uint8_t kEveryCore = 0xFF;

// Added to a flag once the command's writes have appeared.
struct Signal {
  std::uint8_t flag;
  std::uint8_t core;
  std::uint16_t reserved;
  std::uint32_t amount;
};

// An address depends on this command's data, so a timing-only run computes it too.
inline constexpr std::uint8_t kLive = 1;

// On its own, a sync command: it only waits and signals.
struct Header {
  CommandKind kind;
  std::uint8_t flags;
  std::uint16_t bytes;  // of the whole descriptor
  std::uint32_t layer;
  std::uint64_t pc;  // of the push; the issue port fills it in
  std::array<Wait, kMaxWaits> waits;
  Signal signal;
};

struct DmaDim {
  std::uint32_t extent;
  // The first `lead` and the last `trail` positions are padding: filled, not read.
  std::uint32_t lead;
  std::uint32_t trail;
  std::uint32_t reserved;
  std::int64_t source_stride;
  std::int64_t target_stride;
};

// With `index_bytes` set, position i of dimension `dim` is read from position indices[i]. A
// negative index counts from `limit`; one outside it is a fault.
struct Gather {
  std::uint64_t indices;
  std::uint64_t limit;
  std::uint8_t index_bytes;  // 0, 4 or 8
  std::uint8_t dim;
  std::array<std::uint8_t, 6> reserved;
};

// Added to a flag of the chip that a DMA writes to, once its data has landed there.
struct Arrival {
  std::uint8_t flag;
  std::uint8_t core;    // or kEveryCore
  std::uint8_t amount;  // 0: none
};

// Only the target may be on another chip. A copy of no elements still signals there.
struct DmaCommand {
  Header header;
  std::uint64_t source;  // of position 0 in every dimension, padding or not
  std::uint64_t target;
  std::uint64_t fill;
  Gather gather;
  std::uint8_t element_bytes;
  std::uint8_t rank;
  Arrival arrival;
  std::array<std::uint8_t, 3> reserved;
  std::array<DmaDim, kMaxRank> dims;
};

// A DMA whose tile streams through the core's VPU, which adds one or two more tiles to it. Those
// lie densely, in the source's memory. It cannot pad or gather.
struct SummingDmaCommand {
  DmaCommand copy;
  std::array<std::uint64_t, 2> addends;  // the second may be 0
  ElementType type;                      // float32, bfloat16 or int32
  std::array<std::uint8_t, 7> reserved;
};

// A DMA whose `gather` indexes the target: block i of the source, which is position i of that
// dimension, goes to position indices[i]. A negative index drops its block. Blocks are written in
// order. With `combines`, the core's VPU makes each target element op(target, source) instead, in
// order too, and blocks with different indices must not overlap. It stays on the chip.
struct ScatteringDmaCommand {
  DmaCommand copy;
  std::uint8_t combines;
  VectorOp op;
  ElementType type;
  std::array<std::uint8_t, 5> reserved;
};

// A strided view of VMEM. A stride of zero repeats the element.
struct Operand {
  std::uint32_t offset;
  ElementType type;
  std::array<std::uint8_t, 3> reserved;
  std::array<std::int32_t, kMaxRank> strides;
};

enum class Role : std::uint8_t { kBatch, kM, kN, kK };

// C[batch, m, n] = sum over k of A[batch, m, k] * B[batch, k, n], where each role may be several
// dimensions: a convolution's window is just more k. A tile with an extent of zero does nothing.
struct MatrixCommand {
  Header header;
  ProductMode mode;
  std::uint8_t rank;
  std::uint8_t first;  // the sums start at zero instead of the accumulator buffer
  std::uint8_t last;   // the sums go to C instead of the accumulator buffer
  std::uint32_t reserved;
  std::array<Role, kMaxRank> roles;
  std::array<std::uint32_t, kMaxRank> extents;
  Operand a, b, c;
};

enum class VectorStep : std::uint8_t {
  kLoad,       // operand `immediate`
  kStore,      // inputs[0] to operand `immediate`
  kConstant,   // `immediate` holds the lane's bits
  kMap,        // op(inputs...)
  kReduce,     // inputs[0] along each row, with op
  kScan,       // the running reduction along each row
  kBroadcast,  // one value a row, to the whole row
  kSort,       // inputs[0] along each row, in the order of the keys inputs[1] and then inputs[2]
  kDot,        // the sum of inputs[0] * inputs[1] along each row, rounded as one pass of an MXU is
};

// A sort's immediate holds a SortOrder: `kept` from bit 0, `run` - 1 from kSortRunShift, and the
// direction. The network is not stable, so the second key is usually the position.
inline constexpr int kSortRunShift = 28;
inline constexpr std::uint64_t kSortDescending = std::uint64_t{1} << (2 * kSortRunShift);

constexpr std::uint64_t sort_immediate(const SortOrder& order) {
  return static_cast<std::uint64_t>(order.kept | (order.run - 1) << kSortRunShift) |
         (order.is_descending ? kSortDescending : 0);
}
constexpr SortOrder sort_order(std::uint64_t immediate) {
  const auto count_at = [&](int shift) {
    return static_cast<std::int64_t>(immediate >> shift & ((1U << kSortRunShift) - 1));
  };
  return {(immediate & kSortDescending) != 0, count_at(kSortRunShift) + 1, count_at(0)};
}

// Inputs name earlier instructions, by position.
struct VectorInstruction {
  VectorStep step;
  VectorOp op;
  ElementType type;
  std::uint8_t per_row;  // the value has one element a row, not one a position
  std::array<std::uint8_t, 3> inputs;
  std::uint8_t reserved;
  std::uint64_t immediate;
};

// A program over a tile. Dimensions [row_begin, row_end) make up a row. The descriptor ends after
// its last instruction.
struct VectorCommand {
  Header header;
  std::uint8_t rank;
  std::uint8_t row_begin;
  std::uint8_t row_end;
  std::uint8_t operand_count;
  std::uint8_t instruction_count;
  std::array<std::uint8_t, 3> reserved;
  std::array<std::uint32_t, kMaxRank> extents;
  std::array<Operand, kMaxVectorOperands> operands;
  std::array<VectorInstruction, kMaxVectorInstructions> program;
};

enum class SparseOp : std::uint8_t { kLookup, kUpdate };
// What a bag's sum is divided by: 1, the sum of its weights, or the root of their sum of squares.
enum class Combiner : std::uint8_t { kSum, kMean, kSqrtN };
enum class Optimizer : std::uint8_t { kSgd, kAdagrad, kAdam };

// Numbers or rows, `stride` bytes apart. All zero if it is left out.
struct SparseArray {
  std::uint64_t address;
  std::int64_t stride;
  ElementType type;
  std::array<std::uint8_t, 7> reserved;
};

// Bag b holds ids [offsets[b], offsets[b + 1]), and the last one ends at `id_count`. Without
// offsets, each holds id_count / bag_count.
//
// A lookup writes, for each bag of its part, the weighted sum of the table's rows over its divisor.
// An update merges the bags' gradients for each id of its part, and steps that row.
struct SparseCommand {
  Header header;
  SparseOp op;
  Combiner combiner;
  Optimizer optimizer;
  std::uint8_t wraps;  // a negative id: 0 is a fault, 1 counts from `table_rows`, or kSkipsNegative
  std::uint32_t width;  // elements of a row
  std::uint32_t table_rows, id_count, bag_count;
  // It does part `part` of `parts`: an equal share of the bags, or the ids that hash to it.
  std::uint16_t part, parts;
  SparseArray table, ids, offsets, weights;
  SparseArray bag_rows;               // a lookup's results, or an update's gradients
  SparseArray divisors;               // a float32 a bag, which a lookup writes and an update reads
  std::array<SparseArray, 2> states;  // Adagrad's sums of squares, or Adam's two moments
  std::uint64_t scratch;              // of an update, for sorting: kSortBytesPerId * id_count
  // The bits of four floats. Adam's rate includes its correction for the bias.
  std::uint32_t learning_rate, epsilon, one_minus_beta1, one_minus_beta2;
};

inline constexpr std::uint64_t kSortBytesPerId = 32;
inline constexpr std::uint8_t kSkipsNegative = 2;  // an update leaves those ids out

constexpr int state_count(Optimizer optimizer) { return static_cast<int>(optimizer); }

inline constexpr std::size_t kMaxCommandBytes = sizeof(VectorCommand);

constexpr std::size_t vector_command_bytes(std::size_t instructions) {
  return offsetof(VectorCommand, program) + instructions * sizeof(VectorInstruction);
}

constexpr int input_count(const VectorInstruction& instruction) {
  if (instruction.step == VectorStep::kMap) return info(instruction.op).arity;
  if (instruction.step == VectorStep::kSort) return 3;
  if (instruction.step == VectorStep::kDot) return 2;
  return instruction.step == VectorStep::kLoad || instruction.step == VectorStep::kConstant ? 0 : 1;
}

// No padding anywhere, so every byte of a descriptor is defined.
static_assert(std::has_unique_object_representations_v<SummingDmaCommand> &&
              std::has_unique_object_representations_v<ScatteringDmaCommand> &&
              std::has_unique_object_representations_v<MatrixCommand> &&
              std::has_unique_object_representations_v<SparseCommand> &&
              std::has_unique_object_representations_v<VectorCommand>);

}  // namespace tvp::isa
