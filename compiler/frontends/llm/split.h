#pragma once

#include "compiler/data/tensor.h"
#include "compiler/program/sharing.h"

namespace tvp::llm {

// How a job is shared over chips. A step's graph is that of the whole model: it only says how its
// residents are split, and the compiler's partitioner works out the rest.
struct Split {
  std::int64_t data = 1, tensor = 1;
  bool shards_weights = false;  // over the data groups

  // With `by_data`, the data groups split the first axis. A tensor group splits `tensor_axis`,
  // unless that is -1. If both split one axis, the data groups share each tensor rank's part.
  Sharing::Blocks blocks(const Shape& shape, bool by_data, int tensor_axis = -1) const {
    const std::int64_t groups = by_data ? data : 1, ranks = tensor_axis < 0 ? 1 : tensor;
    const std::int64_t first = element_count(shape) / groups / (tensor_axis == 0 ? ranks : 1);
    const std::int64_t second =
        tensor_axis > 0 ? element_count({shape.begin() + tensor_axis, shape.end()}) / ranks : first;
    return {groups > 1 ? first : 0, ranks > 1 ? second : 0};
  }

  std::int64_t elements_on_a_chip(const Shape& shape, const Sharing::Blocks& blocks) const {
    return element_count(shape) / (blocks[0] > 0 ? data : 1) / (blocks[1] > 0 ? tensor : 1);
  }
};

}  // namespace tvp::llm
