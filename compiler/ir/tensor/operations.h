#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/scalar/lane_program.h"
#include "compiler/ir/tensor/unit_call.h"
#include "compiler/ir/tensor/view.h"
#include "models/numerics/sort_lanes.h"
#include "models/numerics/vector_op.h"

// What a node of the tensor IR can be. Every operator of every front end is built from these. Each
// holds its own attributes and nothing else; `inputs` and `space` are those of its Node.
namespace tvp {

// A part of a graph that runs as a whole, as often as its Loop or If says. Its nodes may read those
// of the regions around it. The graph's top level is the null region.
struct Region {
  const Region* parent = nullptr;
};

enum class AttentionPart : std::uint8_t { kResult, kLogSum, kQueryGradient, kKeyValueGradient };

// What a program does to attention's scores before the softmax.
struct ScoreChange {
  // Its last value is the result. Operand 0 is the scores, and the others follow q, k and v.
  LaneProgram program;
  bool gives_zeros;  // for a query that sees no key, in place of NaN
};

enum class CollectiveKind : std::uint8_t {
  kAllGather,      // every rank's input, one after another
  kAllReduce,      // their sum
  kReduceScatter,  // this rank's part of their sum
  kAllToAll,       // this rank's part of every rank's input, one after another
  kPermute,        // the input of the group's first partition, for each of the others
};

// Lists of partitions, each in the order of its ranks. A partition is one chip's run of a graph.
using Groups = std::vector<std::vector<int>>;

}  // namespace tvp

namespace tvp::op {

// An array that the host writes.
struct Input {
  std::string name;
  // Its value, if that was given. It is compiled in only if it turns out to decide a shape.
  std::optional<SharedBytes> data = std::nullopt;
  // It is a constant of the model, which the host deals out to the chips of a slice.
  bool is_weight = false;
  // Set if it stays in HBM from one launch to the next, as weights and KV caches do.
  std::optional<std::uint64_t> address = std::nullopt;
};

struct Constant {
  std::string name;  // empty, unless the model gave it one
  SharedBytes data;
};

// A run-time scalar as one element: an integer's value, or a float32's bits. It has no array, so
// only a Map can read it.
struct Scalar {
  Expr value;
};

// op(inputs...) at each position.
struct Map {
  VectorOp op = VectorOp::kCast;
  // If false, a cast to a 16-bit float changes only the type, and the value keeps all its bits.
  bool rounds = true;
};

// `op` over the dimensions that `along` marks.
struct Reduce {
  VectorOp op;
  std::vector<bool> along;
};

// The running `op` along one dimension.
struct Scan {
  VectorOp op;
  int dim;
};

// inputs[result], with the rows along the last dimension put in the order of inputs[0], and then of
// inputs[second_key]. Each input has a node of its own with the same inputs, and those run
// together.
struct Sort {
  SortOrder order;
  std::size_t second_key, result;
};

// The sum of inputs[0] * inputs[1] over the last `summed` dimensions.
struct Contract {
  int summed;
  bool is_exact = false;  // it asks for the precision of float32, whatever --precision is
};

// inputs[0], with dimension `dim` indexed by the list inputs[1]. Indices lie in [-limit, limit),
// and step through inputs[0] by `stride`.
struct Gather {
  int dim;
  std::int64_t limit;
  std::int64_t stride;
};

// inputs[0], with inputs[1] written to `place`, or combined with what is there. With `indexing`,
// position i of the first dimension goes to the position that entry i of the list inputs[2] names,
// in order, or nowhere if that is negative. Blocks that it combines are the same or do not overlap.
// The node has an array of its own, which update_in_place.h may give it without a copy.
struct Scatter {
  View place;
  std::optional<Gather> indexing = std::nullopt;
  std::optional<VectorOp> combine = std::nullopt;  // only with `indexing`
};

// Each input, copied to its placement.
struct Concat {
  std::vector<View> placements;
};

// The array inputs[1] after inputs[0] is written to `place`. That happens in place, so whatever
// reads the old contents runs first.
struct Update {
  View place;
};

// Embedding bags: sums of the rows of inputs[0] that inputs[1] names, times any inputs[2].
struct Lookup {
  bool takes_mean;
  std::vector<int> origins;  // of all the nodes that it stands for
};

// See attention.h.
struct Attention {
  AttentionPart part = AttentionPart::kResult;
  std::int64_t window = 0;  // the keys that a query sees; 0 for all before it
  bool is_causal = true;    // no key after a query's own has any weight
  // These are for attention that a pass has found, which has no gradient.
  std::shared_ptr<const ScoreChange> change = nullptr;
  View result = {};  // where it goes in the node's array
  bool is_exact = false;
};

// One result of an operator that a user's unit runs; see claims.h. The last dimension of `space`,
// and of each input, is a row, and they share the others. The first result has the operator's
// inputs, and each further result has just the first.
struct Claimed {
  std::shared_ptr<const UnitCall> call;
  std::size_t result;
};

// Within each group of one of the graph's groupings. In a whole model, the partitioner numbers
// those by the levels of the slice's Sharing.
struct Collective {
  CollectiveKind kind;
  int grouping;
  bool is_direct = false;  // an all-gather that sends straight to each rank, and not round rings

  bool sums() const {
    return kind == CollectiveKind::kAllReduce || kind == CollectiveKind::kReduceScatter;
  }
};

// An array that the Updates of a region write. It starts as inputs[0], or unset without one. A
// loop's body sees it as the iteration before left it.
struct Variable {};

// Runs `body` up to inputs[0] times. With `has_condition`, it stops once the Variable inputs[1] is
// false. Its further inputs are the body's Updates.
struct Loop {
  const Region* body;
  Expr iteration;  // the scalar that counts from 0
  bool has_condition;
};

// Runs one of two regions, as inputs[0] says. Its further inputs are the Updates of both.
struct If {
  const Region* if_true;
  const Region* if_false;
};

// The Variable inputs[1], as the Loop or If inputs[0] has left it.
struct Result {};

}  // namespace tvp::op

namespace tvp {

using Operation = std::variant<op::Input, op::Constant, op::Scalar, op::Map, op::Reduce, op::Scan,
                               op::Sort, op::Contract, op::Gather, op::Scatter, op::Concat,
                               op::Update, op::Lookup, op::Attention, op::Claimed, op::Collective,
                               op::Variable, op::Loop, op::If, op::Result>;

}  // namespace tvp
