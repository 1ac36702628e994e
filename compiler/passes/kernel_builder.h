#pragma once

#include <map>
#include <tuple>

#include "compiler/passes/vector_code.h"

namespace tvp {

// Turns fused nests into kernels, and the nodes that they read and write into arrays.
class KernelBuilder {
 public:
  KernelBuilder(const Graph& graph, Precision precision);

  void add(const LoopNest& nest, VectorCode code);
  void add_collective(Node& node);
  // `log_sums` may be null.
  void add_attention(Node& node, Node* log_sums);
  // Makes one of the last two kernels, a product and a program with rows, if they allow it. Only
  // the second reads `result`.
  void fuse_last_rows(Node& result, std::int64_t longest_row);
  // After the kernels, and after the lookups that it reads.
  void add_lookup(Node& node);
  KernelList finish();

 private:
  int array_of(Node& node);
  void add_operand(Kernel& kernel, const VectorCode::Operand& used);
  // Gives a constant operand an array of its own, in the order in which the kernel reads it.
  void pack(Kernel& kernel, KernelOperand& operand, const Value& value);

  int packed_array(Node& node, ElementType type, View source);
  Lookup::Operand lookup_operand(const Value& value, Lookup& lookup);

  // Returns whether anything more has become live.
  bool mark_live();

  const Graph& graph_;
  Precision precision_;
  KernelList list_;
  std::map<std::tuple<const Node*, ElementType, View>, int> arrays_;
};

}  // namespace tvp
