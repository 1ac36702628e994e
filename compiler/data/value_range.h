#pragma once

#include <optional>
#include <string>

#include "compiler/data/tensor.h"

namespace tvp {

// The first element that `type` cannot hold, as "the value 300 at position 7". A float type holds
// what it can round without overflow, unless all of the tensor would become 0. bf16 holds every
// float32, since it saturates.
std::optional<std::string> first_value_outside(ElementType type, const Tensor& tensor);

}  // namespace tvp
