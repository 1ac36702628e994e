#pragma once

#include "compiler/frontends/onnx/importer.h"

namespace tvp::onnx {

// The shape of each input that the caller must feed or has overridden, from its declaration, the
// tensors given and the symbols given. A symbol that nothing sets is 1, with a note.
std::map<std::string, Shape> resolve_input_shapes(const GraphDef& graph,
                                                  const ImportOptions& options,
                                                  std::vector<std::string>& notes);

}  // namespace tvp::onnx
