#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "compiler/passes/module.h"
#include "compiler/passes/partition/view_cuts.h"

namespace tvp {

// How the ranks of one level share each array, and the ways from a share to the whole and back.
//
// Nodes change in place, inputs before users. So a node's inputs have been split by the time that
// it comes, while its views of them still describe the whole.
class Shares {
 public:
  Shares(Module& module, int level);

  Graph& graph() const { return module_.graph; }
  const PassOptions& options() const { return module_.options; }
  int level() const { return level_; }
  std::int64_t ways() const { return ways_; }
  bool regroups_sums() const { return options().partial_sum_type.has_value(); }

  // The graph as it was before this level.
  const std::vector<Node*>& nodes() const { return nodes_; }
  int uses(const Node& node) const;
  // An input with one reader, which may therefore be split to suit that reader.
  bool is_lone_input(const Node& node) const;

  // 0 if each rank has the whole array.
  std::int64_t block_of(const Node& node) const;
  void set_block(const Node& node, std::int64_t block);
  std::optional<Cut> cut_in(const Value& value) const;
  void split_input(Node& input, std::int64_t block);
  // Leaves a node with this rank's positions of its space.
  void shrink(Node& node, const Cut& cut);

  // With an all-gather, which later readers share. The backward pass gathers a resident again.
  void make_whole(Value& value);
  void make_inputs_whole(Node& node);
  // The same, but for one reader only, so that the whole takes memory no longer than that.
  void gather_for_one_use(Value& value);
  // From here on, readers of the value's array take the whole, and so are not split by it.
  void keep_whole(Value& value);
  void use_kept_wholes(Node& node);

  // Leaves `value` as this rank's positions.
  void take_share(Value& value, const Cut& cut);
  // One element: the rank's number times `step`.
  Value rank_times(std::int64_t step, ElementType type);

 private:
  // The block with which the value's array would have that cut, or 0 if there is none.
  std::int64_t block_for(const Value& value, const Cut& cut) const;
  Node& add_shared_constant(const Tensor& tensor, const std::string& name, std::int64_t block);
  Value loaded_share(const Value& constant, const Cut& cut);
  Value picked_share(const Value& whole, const Cut& cut);

  // In computed_shares.cpp.
  std::optional<Cut> cut_for_copy(const Node& node, std::int64_t block) const;
  bool can_compute_share(const Value& value, const Cut& cut, int depth = 0) const;
  Node& computed_share(Node& node, std::int64_t block);
  Node& scattered_sum(Node& term, std::int64_t block);

  Module& module_;
  int level_;
  std::int64_t ways_;
  std::vector<Node*> nodes_;
  std::unordered_map<const Node*, int> uses_;
  std::map<std::pair<const Node*, bool>, Node*> wholes_;  // the bool: for the backward pass
  std::unordered_set<const Node*> kept_whole_;
  // By an array that each rank has whole, and a block: a node with just this rank's share of it.
  std::map<std::pair<const Node*, std::int64_t>, Node*> shares_of_wholes_;
  std::map<std::tuple<const Node*, View, std::int64_t>, Node*> shared_constants_;
  std::map<std::pair<std::int64_t, ElementType>, Node*> rank_multiples_;
};

// Whether it stays in HBM from one launch to the next.
inline bool is_resident(const Node& node) {
  return node.is<op::Input>() && node.as<op::Input>()->address.has_value();
}

}  // namespace tvp
