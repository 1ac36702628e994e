#pragma once

#include <onnx/onnx_pb.h>

#include "compiler/frontends/onnx/model.h"

namespace tvp::onnx {

// Reads the tensors of one file, whose external data lies beside it.
class TensorReader {
 public:
  explicit TensorReader(const std::filesystem::path& file);

  // Takes the proto's bytes over instead of copying them.
  TensorDef take(::onnx::TensorProto& proto);

 private:
  SharedBytes external_bytes(const ::onnx::TensorProto& proto, std::size_t expected);

  std::filesystem::path folder_;
  std::filesystem::path linked_folder_;
  std::map<std::string, SharedBytes> files_;
};

// Throws InputError, naming `what` the file should have been.
void parse_file(const std::filesystem::path& path, google::protobuf::MessageLite& message,
                std::string_view what);

}  // namespace tvp::onnx
