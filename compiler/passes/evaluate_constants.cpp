// Works out each static node that the chip will read, and makes it a constant.
#include "compiler/ir/tensor/evaluate.h"
#include "compiler/passes/passes.h"

namespace tvp {

void evaluate_constants(Module& module) {
  std::vector<Node*> read_by_chip;
  for (const Node* node : module.graph.needed_nodes()) {
    for (const Value& input : node->inputs) {
      if (!node->is_static && input.node->is_static) read_by_chip.push_back(input.node);
    }
  }
  make_constants(read_by_chip);
}

}  // namespace tvp
