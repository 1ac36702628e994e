#pragma once

#include <optional>
#include <string>

#include "software/graph/tensor.h"

namespace tvp {

// The first element that `type` cannot hold, as "the value 300 at position 7". A float type holds
// what it can round without overflow, unless all of the tensor would become 0. With `keeps_masks`,
// bf16 also holds float32's lowest and largest values, which attention masks use.
std::optional<std::string> first_value_outside(ElementType type, const Tensor& tensor,
                                               bool keeps_masks = false);

}  // namespace tvp
