#pragma once

#include <map>
#include <tuple>

#include "software/compiler/vector_code.h"

namespace tvp {

// Turns fused nests into kernels, and the nodes that they read and write into arrays.
class KernelBuilder {
 public:
  KernelBuilder(const Graph& graph, Precision precision);

  void add(const LoopNest& nest, VectorCode code);
  KernelList finish();

 private:
  int array_of(Node& node);
  // Gives a constant operand an array of its own, in the order in which the kernel reads it.
  void pack(Kernel& kernel, KernelOperand& operand, const Value& value);

  const Graph& graph_;
  Precision precision_;
  KernelList list_;
  std::map<std::tuple<const Node*, ElementType, View>, int> arrays_;
};

}  // namespace tvp
