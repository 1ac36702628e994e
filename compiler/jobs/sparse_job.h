#pragma once

#include "compiler/jobs/embedding_program.h"

namespace tvp {

// Makes the matrix the value of that input.
void supply(const Matrix& matrix, ProgramTensor& input, CompiledJob& job);

// On a slice, each chip holds a range of every table's rows, and owns a range of its bags. It pools
// its own rows for all bags; an all-to-all brings those sums to the bags' owners, which add them
// up. For an update, an all-gather brings every bag's gradient to every chip.
CompiledJob compile_for_sparsecores(const std::vector<EmbeddingTable>& tables, const Target& target,
                                    const CompileOptions& options);

}  // namespace tvp
