#pragma once

#include "compiler/frontends/llm/llm_job.h"
#include "runtime/files/workload_options.h"

namespace tvp {

struct LlmFile {
  llm::Job job;
  std::optional<bool> shards_weights;  // if the file says
  std::vector<std::string> notes;
};

// The single values that a file may leave out, and a sweep may still vary.
std::vector<std::string> optional_llm_fields();

// docs/language-models.md has the format. Throws InputError.
LlmFile read_llm_file(const WorkloadOptions& options);

}  // namespace tvp
