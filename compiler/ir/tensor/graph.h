#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/tensor/view.h"
#include "models/numerics/vector_op.h"

namespace tvp {

class Graph;
struct Node;

// A tensor in the making: a view of a node's flat array. Reshapes, transposes, slices and
// broadcasts change the view alone, so layouts follow from the data and cost nothing.
struct Value {
  Node* node = nullptr;
  View view;

  const Shape& shape() const { return view.shape; }
  std::int64_t size(int axis) const { return view.shape[axis < 0 ? axis + rank() : axis]; }
  std::int64_t elements() const { return element_count(view.shape); }
  int rank() const { return view.rank(); }
  ElementType type() const;
  Graph& graph() const;
};

// Every operator, and what the compiler makes of some, is built from these.
enum class Primitive : std::uint8_t {
  kInput,
  kConstant,
  kMap,        // op(inputs...) at each position
  kReduce,     // op along the `along` dimensions
  kScan,       // the running op along the `along` dimension
  kContract,   // the sum of inputs[0] * inputs[1] along the `along` dimensions
  kGather,     // inputs[0], with the `along` dimension indexed by inputs[1]
  kConcat,     // each input, copied to its placement
  kLookup,     // for a SparseCore: sums of the rows of inputs[0] that inputs[1] names, times any
               // inputs[2]
  kAttention,  // see attention.h
  kAllGather,  // every rank's inputs[0], one after another
  kAllReduce,  // their sum
  kReduceScatter,  // this rank's part of that
};

enum class AttentionPart : std::uint8_t { kResult, kLogSum, kQueryGradient, kKeyValueGradient };

inline bool is_collective(Primitive primitive) { return primitive >= Primitive::kAllGather; }

// One flat array, and how it is computed. The views of its inputs all have the shape `space`
// (but for a gather's indices and the pieces of a concat), and the array holds the positions of
// `space` in row-major order, without those that a reduction or contraction runs along.
struct Node {
  Primitive primitive;
  ElementType type;
  Shape space;
  VectorOp op = VectorOp::kCast;
  std::vector<bool> along = {};
  std::vector<Value> inputs = {};
  std::vector<View> placements = {};
  // A kLookup with `op` kDiv gives means.
  // kGather: indices lie in [-limit, limit), and step through inputs[0] by this stride.
  std::int64_t index_limit = 0;
  std::int64_t index_stride = 0;
  std::optional<SharedBytes> data = std::nullopt;  // of a constant, or an input that was given
  std::vector<int> merged_origins = {};            // of the nodes that a kLookup stands for
  std::string name = {};                           // of an input or a named constant

  // On a slice: how chips share the array, and the level of the groups that a collective spans.
  std::array<std::int64_t, 2> blocks = {};
  int level = 0;
  bool is_preloaded = false;  // an input that stands for a constant

  // Of a reduction: nothing that spans its rows joins its kernel afterwards.
  bool ends_pass = false;
  bool goes_with_user = false;  // and not with the product that it follows

  AttentionPart part = AttentionPart::kResult;
  std::int64_t window = 0;  // the keys that a query sees; 0 for all before it

  std::optional<ElementType> stored = std::nullopt;  // whatever the precision
  // Of an array that stays in HBM from one program to the next, and the one whose place it takes.
  std::uint64_t address = 0;
  const Node* overwrites = nullptr;

  bool is_kept = false;  // for the backward pass, which would otherwise compute it again
  bool stops_gradient = false;

  // Set by Graph::add.
  Graph* graph = nullptr;
  int origin = 0;
  bool is_static = false;  // it will be folded
  // Kept in fp32 even when the rest is stored in bf16: sums, and values made from integers.
  bool is_precise = false;

  // From the positions of `space` to the array.
  View layout() const;
  std::int64_t elements() const { return element_count(layout().compact().shape); }
};

inline ElementType Value::type() const { return node->type; }
inline Graph& Value::graph() const { return *node->graph; }

// What a node was made for, such as one operator of an ONNX model. Reports use its name.
struct Origin {
  std::string name;
  std::string op;
  bool is_backward = false;  // so it joins no kernel of the forward pass
};

struct Output {
  std::string name;
  Value value;
};

// The compiler's input. ops.h has the functions that add to it.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // `data` is not compiled in, unless the input turns out to decide a shape.
  Value input(const std::string& name, ElementType type, const Shape& shape,
              std::optional<SharedBytes> data = std::nullopt);
  Value constant(const Tensor& tensor, const std::string& name = "");
  void add_output(const std::string& name, const Value& value);

  // Nodes belong to the current origin.
  void begin_origin(Origin origin);
  void resume_origin(int origin) { current_origin_ = origin; }
  Node& add(Node node);

  const std::vector<Value>& inputs() const { return inputs_; }
  const std::vector<Output>& outputs() const { return outputs_; }
  const Origin& origin(int index) const { return origins_[index]; }
  // Every node that the outputs need, inputs before users, in the order of their origins.
  std::vector<Node*> needed_nodes() const;

 private:
  std::deque<Node> nodes_;
  std::vector<Origin> origins_ = {{"input", ""}};
  int current_origin_ = 0;
  std::vector<Value> inputs_;
  std::vector<Output> outputs_;
};

// `roots` and all that they are computed from, inputs before users.
std::vector<Node*> upstream_of(const std::vector<Node*>& roots);

}  // namespace tvp
