#pragma once

#include <map>

#include "compiler/compiler.h"
#include "compiler/frontends/embedding/embedding_job.h"

namespace tvp {

struct CompiledJob {
  Program program;
  std::map<std::string, Tensor> inputs;
};

// For the SparseCores, or for the TensorCores of a chip that has none. `dumped` names further
// tensors to give as outputs.
CompiledJob compile_job(const std::vector<EmbeddingTable>& tables,
                        const std::vector<std::string>& dumped, const Target& target,
                        const CompileOptions& options);

}  // namespace tvp
