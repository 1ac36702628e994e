#pragma once

#include <deque>
#include <unordered_map>

#include "compiler/ir/tensor/node.h"

// The tensor IR: what front ends make, and what passes rewrite. ops.h, control.h and layers.h have
// the functions that add to it.
namespace tvp {

class Claims;

// What a node was made for, such as one operator of an ONNX model. Reports use its name.
struct Origin {
  std::string name;
  std::string op;
  bool is_backward = false;  // so it joins no kernel of the forward pass
};

// What a front end asks of a pass. No hint changes what a node itself computes.
enum class Hint : std::uint8_t {
  kCheckpoint,     // the backward pass keeps it, and does not compute it again
  kStopGradient,   // the backward pass takes it for a constant
  kFuseWithUser,   // it joins its user's kernel, and not that of the product which it follows
  kEndsAttention,  // it is the second product of an operator that is attention
};

struct Output {
  std::string name;
  Value value;
  // If only the run decides how much of some axes is filled: an int64 for each of `length_axes`.
  std::optional<Value> length = std::nullopt;
  Axes length_axes = {};
};

// The caller has no further use for the input, so an output may take its memory.
struct Donation {
  const Node* input;
  std::optional<std::size_t> output;  // that may take its memory; if not set, any that fits
};

class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Value add_input(op::Input input, ElementType type, const Shape& shape);
  Value input(const std::string& name, ElementType type, const Shape& shape) {
    return add_input(op::Input{name}, type, shape);
  }
  Value constant(const Tensor& tensor, const std::string& name = "");
  // The next of the scalars that the host passes to each launch.
  Expr add_argument() { return arguments_.emplace_back(add_scalar()); }
  Expr add_scalar() { return Expr::variable(scalar_count_++); }
  // How many chips run it, if it is already each one's program; see collectives.h.
  void set_partitions(int count) { partitions_ = count; }
  int partitions() const { return partitions_; }
  // The scalar that tells them apart. It exists from the first call on.
  Expr partition() { return partition_ ? *partition_ : partition_.emplace(add_scalar()); }
  // Returns its number. Equal groupings share one.
  int add_grouping(const Groups& groups);
  void add_output(const std::string& name, const Value& value,
                  const std::optional<Value>& length = std::nullopt, const Axes& length_axes = {});
  void donate(const Value& input, std::optional<std::size_t> output = std::nullopt);

  // It is the trace of a whole program, as StableHLO is, and not a model with weights. The compiler
  // then works out only single numbers, so that even arithmetic on constant arrays runs on the
  // chip, and it fuses as XLA does. Before any node is added.
  void mark_as_traced() { is_traced_ = true; }
  bool is_traced() const { return is_traced_; }
  // The users' units that front ends may give operators to, or null. Before any node is added.
  void set_claims(std::shared_ptr<Claims> claims) { claims_ = std::move(claims); }
  Claims* claims() const { return claims_.get(); }

  // New nodes belong to the current origin, and to the current region.
  void begin_origin(Origin origin);
  int current_origin() const { return current_origin_; }
  const Region* current_region() const { return current_region_; }
  const Region* add_region() { return &regions_.emplace_back(Region{current_region_}); }
  void resume(int origin, const Region* region);
  // For a pass: new nodes go where this one is.
  void resume_at(const Node& node) { resume(node.origin, node.region); }

  Node& add(Node node);
  // With the hints of `original`.
  Node& add_copy(const Node& original, std::vector<Value> inputs);
  // Makes `node` compute `value`, so that its users need no change.
  void replace(Node& node, const Value& value);

  void add_hint(const Node& node, Hint hint);
  bool has_hint(const Node& node, Hint hint) const;

  const std::vector<Value>& inputs() const { return inputs_; }
  const std::vector<Output>& outputs() const { return outputs_; }
  const std::vector<Donation>& donations() const { return donations_; }
  const std::vector<Expr>& arguments() const { return arguments_; }
  const std::optional<Expr>& partition_if_used() const { return partition_; }
  const std::vector<Groups>& groupings() const { return groupings_; }
  std::int64_t scalar_count() const { return scalar_count_; }
  const Origin& origin(int index) const { return origins_[index]; }
  const std::vector<Origin>& origins() const { return origins_; }

  // What the host reads back: each output that has elements, and its length.
  std::vector<Node*> result_nodes() const;
  // Every node that those need, in all regions: inputs before users, in the order of their origins.
  std::vector<Node*> needed_nodes() const;

 private:
  Value whole_array(const std::string& name, const Value& value);

  std::deque<Node> nodes_;
  std::deque<Region> regions_;
  std::vector<Origin> origins_ = {{"input", ""}};
  bool is_traced_ = false;
  std::shared_ptr<Claims> claims_;
  int current_origin_ = 0;
  const Region* current_region_ = nullptr;
  std::unordered_map<const Node*, unsigned> hints_;  // a bit for each
  std::vector<Value> inputs_;
  std::vector<Output> outputs_;
  std::vector<Donation> donations_;
  std::vector<Expr> arguments_;
  std::int64_t scalar_count_ = 0;
  int partitions_ = 1;
  std::optional<Expr> partition_;
  std::vector<Groups> groupings_;
};

}  // namespace tvp
