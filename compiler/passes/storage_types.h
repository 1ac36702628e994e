#pragma once

#include <unordered_set>

#include "compiler/ir/tensor/node.h"
#include "compiler/ir/tensor/precision.h"

namespace tvp {

// The type in which each node's array is kept. That follows from the precision, from what the node
// asks for, and from what passes have found out about it.
class StorageTypes {
 public:
  explicit StorageTypes(Precision precision) : precision_(precision) {}

  ElementType of(const Node& node) const;

  // A float32 stays one, unless it is a constant that a product or a gather reads.
  void keep_precise(const Node& node) { precise_.insert(&node); }
  bool is_precise(const Node& node) const {
    return node.storage.is_precise || precise_.contains(&node);
  }
  // A float32 stays one, whatever reads it.
  void keep_wide(const Node& node) { wide_.insert(&node); }
  bool is_wide(const Node& node) const {
    return node.storage.type == ElementType::kF32 || wide_.contains(&node);
  }
  // For a pass that copies a node.
  void keep_like(const Node& copy, const Node& original) {
    if (precise_.contains(&original)) keep_precise(copy);
    if (wide_.contains(&original)) keep_wide(copy);
  }

 private:
  Precision precision_;
  std::unordered_set<const Node*> precise_, wide_;
};

}  // namespace tvp
