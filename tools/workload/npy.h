#pragma once

#include <filesystem>
#include <iosfwd>

#include "software/graph/tensor.h"

namespace tvp {

// Any real numeric array that NumPy saves: either byte order, C or Fortran order.
Tensor read_npy(const std::filesystem::path& path);
// NumPy has no bf16, so that is written as float32.
void write_npy(const Tensor& tensor, std::ostream& out);

// A .npy file, or an ONNX TensorProto.
Tensor read_tensor_file(const std::filesystem::path& path);

}  // namespace tvp
