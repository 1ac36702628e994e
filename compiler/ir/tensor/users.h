#pragma once

#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/tensor/graph.h"

namespace tvp {

// Who reads each of a graph's needed nodes, as they were when this was made.
class Users {
 public:
  Users(const Graph& graph, const std::vector<Node*>& nodes) {
    for (const Node* result : graph.result_nodes()) results_.insert(result);
    for (Node* node : nodes) {
      for (const Value& input : node->inputs) {
        std::vector<Node*>& users = users_[input.node];
        if (users.empty() || users.back() != node) users.push_back(node);
      }
    }
  }

  // Each of them once.
  const std::vector<Node*>& of(const Node& node) const {
    static const std::vector<Node*> none;
    const auto found = users_.find(&node);
    return found == users_.end() ? none : found->second;
  }
  bool is_result(const Node& node) const { return results_.contains(&node); }
  // Null if it has several, or if the host reads it.
  Node* only(const Node& node) const {
    return of(node).size() == 1 && !is_result(node) ? of(node)[0] : nullptr;
  }

 private:
  std::unordered_map<const Node*, std::vector<Node*>> users_;
  std::unordered_set<const Node*> results_;
};

}  // namespace tvp
