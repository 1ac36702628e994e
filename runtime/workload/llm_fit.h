// Whether a language model's job fits a chip, and which slice would hold it.
#pragma once

#include <memory>
#include <string>

#include "compiler/jobs/llm_program.h"
#include "platforms/platform.h"

namespace tvp {

std::int64_t widest_tensor_group(const llm::Job& job);
// As --parallel takes it.
std::string split_text(const llm::Split& split);

// Throws InputError if the facts' bytes are too many for a chip's HBM, or for the host's memory.
void require_fit(const std::shared_ptr<const llm::Job>& job, const llm::JobFacts& facts,
                 bool is_lower_bound, const Platform& platform, const CompileOptions& options);

}  // namespace tvp
