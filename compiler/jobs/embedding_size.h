#pragma once

#include "compiler/compiler.h"
#include "compiler/frontends/embedding/embedding_job.h"

namespace tvp {

// Throws InputError if the sizes alone show that the tables do not fit a chip's HBM or the host's
// memory. It makes no ids and reads no table. A job that passes may still be a little too large.
void require_room_for(const std::vector<EmbeddingTable>& tables, const ChipConfig& chip,
                      const CompileOptions& options);

// Throws InputError if a chip would need more than it has.
void require_hbm(std::uint64_t bytes, const ChipConfig& chip);

}  // namespace tvp
